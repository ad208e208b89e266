// Ties the sliders, the plot, the table and the chosen candidate together.
let front = currentFront();
let chosen = points.find((point) => point.trial === study.best) ?? points[0];

function listFigures(body, rows) {
  body.replaceChildren();
  for (const [label, figure, basis, note] of rows) {
    const row = Object.assign(body.insertRow(), { title: basis });
    for (const text of [label, figure, briefly(basis)]) row.insertCell().textContent = text;
    if (note) row.cells[2].append(small(note));
  }
}

function choose(point) {
  chosen = point;
  element("chosen-name").textContent = point.name;
  element("chosen-standing").textContent = standing(point, front);
  element("chosen-command").textContent = point.command;
  // In MLflow, the page is in the candidate's run, which this frame cannot reach.
  Object.assign(element("chosen-page"), { href: point.page, hidden: !point.page || location.protocol !== "file:" });
  element("chosen-design").textContent = point.design;
  listFigures(element("chosen-figures"), figures(point, true));
  listFigures(element("chosen-details"), figures(point, false));
  markRow(point);
  return drawPlot(front, point);
}

function show(point = chosen) {
  showTally(front);
  drawTable(front);
  return choose(point);
}

addMenus(() => drawPlot(front, chosen));
addHeadings(() => show());
addSliders(() => {
  front = currentFront();
  // The best that the new limits allow is the answer that a slider asks for.
  show([...front][0]);
});
element("everything").addEventListener("change", () => show());
table.tBodies[0].addEventListener("click", (event) => {
  const trial = Number(event.target.closest("tr").dataset.trial);
  choose(points.find((point) => point.trial === trial));
  element("chosen").scrollIntoView({ block: "nearest" });
});
// A link to an anchor would leave the page in MLflow's frame.
element("to-hindrances")?.addEventListener("click", () => element("hindrances").scrollIntoView());
show().then(() => {
  plot.on("plotly_click", (event) => choose(points[event.points[0].customdata]));
  // The sliders' tally may take another line, and the plot must give way.
  new ResizeObserver(() => Plotly.Plots.resize(plot)).observe(plot);
});
