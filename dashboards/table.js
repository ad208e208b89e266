// The sortable table.
const table = element("front");
const columns = [{ key: "trial", label: "Candidate" }, ...study.columns.map(metricOf)];
let order = { column: columns[1], direction: sign(columns[1]) };

const small = (text) => Object.assign(document.createElement("small"), { textContent: text });
const button = (text) => Object.assign(document.createElement("button"), { textContent: text });

function addHeadings(changed) {
  for (const column of columns) {
    const heading = table.tHead.rows[0].appendChild(document.createElement("th"));
    const bases = new Set(points.map((point) => point.figures[column.key]?.[2]).filter(Boolean));
    // A basis in full is in each cell's tooltip.
    const brief = new Set([...bases].map(briefly));
    heading.append(button(column.label), small([...brief].sort().join(" or ")));
    heading.addEventListener("click", () => {
      order = { column, direction: column === order.column ? -order.direction : sign(column) };
      changed();
    });
  }
}

// Those without the figure go last, either way.
function inOrder(a, b) {
  const [one, other] = [a, b].map((point) => (order.column === columns[0] ? point.trial : stored(point, order.column)));
  return (one === null) - (other === null) || order.direction * (one - other);
}

function addRow(point, front) {
  const row = table.tBodies[0].insertRow();
  row.dataset.trial = point.trial;
  row.insertCell().append(button(point.name), ...(front.has(point) ? [] : [small(placeOf(point, front))]));
  for (const metric of columns.slice(1)) {
    const [, text, basis] = point.figures[metric.key] ?? [null, "n/a", ""];
    const cell = Object.assign(row.insertCell(), { textContent: text, title: basis });
    cell.classList.toggle("over", breaks(point, metric));
    if (remark(point, metric)) cell.append(small(remark(point, metric)));
  }
}

function drawTable(front) {
  const others = points.filter((point) => !front.has(point) && (point.isBaseline || element("everything").checked));
  table.tBodies[0].replaceChildren();
  for (const point of [...front, ...others].sort(inOrder)) addRow(point, front);
  columns.forEach((column, index) => {
    const direction = order.direction > 0 ? "ascending" : "descending";
    table.tHead.rows[0].cells[index].ariaSort = column === order.column ? direction : null;
  });
}

function markRow(chosen) {
  for (const row of table.tBodies[0].rows) row.classList.toggle("chosen", Number(row.dataset.trial) === chosen.trial);
}
