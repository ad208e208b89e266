"use strict";

const element = (id) => document.getElementById(id);
const study = JSON.parse(element("study").textContent);
const plot = element("plot");
const COLOURS = { ink: "#1b2530", grid: "#edf0f3", other: "#b4bec8", limit: "#c8372d", step: "#8fb4d6" };
const FRONT_SCALE = [[0, "#7fd6c2"], [0.5, "#2a86c4"], [1, "#2b2a7a"]];

let chosen = study.points.find((point) => point.trial === study.best) ?? study.points[0];

// Plotly reads its labels as a kind of HTML.
const plain = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const selected = (role) => study.metrics[element(`${role}-metric`).value];
const title = (metric) => plain(metric.unit ? `${metric.label} (${metric.unit})` : metric.label);

function value(point, metric) {
  const stored = point.figures[metric.key]?.[0] ?? null;
  return stored === null ? null : stored * metric.scale;
}

// One [label, figure, basis] for each metric that the point has.
function figures(point) {
  return study.metrics
    .filter((metric) => metric.key in point.figures)
    .flatMap((metric) => [
      [metric.label, ...point.figures[metric.key].slice(1)],
      ...(metric.key in point.intervals ? [["95% interval", "", point.intervals[metric.key][2]]] : []),
    ]);
}

// The two ends, in the units of the axis. Without an interval, both are the value.
function ends(point, metric) {
  const interval = point.intervals[metric.key]?.slice(0, 2);
  return interval?.map((end) => end * metric.scale) ?? [value(point, metric), value(point, metric)];
}

function errorBars(points, metric) {
  return {
    visible: points.some((point) => metric.key in point.intervals),
    array: points.map((point) => ends(point, metric)[1] - value(point, metric)),
    arrayminus: points.map((point) => value(point, metric) - ends(point, metric)[0]),
    color: COLOURS.step,
    thickness: 1,
    width: 3,
  };
}

function hoverText(point) {
  const lines = figures(point)
    .map((cells) => cells.map(plain))
    .map(([label, figure, basis]) => `${label} <b>${figure}</b>` + (basis && ` <i>(${basis})</i>`));
  return [`<b>${plain(point.name)}</b>`, plain(point.standing), ...lines].join("<br>");
}

function trace(name, points, style) {
  return {
    name,
    mode: "markers",
    x: points.map((point) => value(point, selected("x"))),
    y: points.map((point) => value(point, selected("y"))),
    customdata: points.map((point) => study.points.indexOf(point)),
    hovertext: points.map(hoverText),
    hoverinfo: "text",
    cliponaxis: false,
    ...style,
  };
}

// With three objectives, only part of the front is also the front of the two axes shown.
function staircase(front) {
  const [x, y] = [selected("x"), selected("y")];
  const cost = (point, metric) => value(point, metric) * (metric.higher_is_better ? -1 : 1);
  const ordered = front
    .filter((point) => value(point, x) !== null && value(point, y) !== null)
    .sort((a, b) => cost(a, x) - cost(b, x) || cost(a, y) - cost(b, y));
  const steps = [];
  for (const point of ordered) {
    if (!steps.length || cost(point, y) < cost(steps.at(-1), y)) steps.push(point);
  }
  return steps;
}

function traces() {
  const front = study.points.filter((point) => point.onFront);
  const others = study.points.filter((point) => !point.onFront);
  const colour = selected("colour");
  const decoration = { hoverinfo: "skip", showlegend: false };
  return [
    trace("Steps", staircase(front), {
      mode: "lines",
      line: { shape: "hv", width: 1.5, color: COLOURS.step },
      ...decoration,
    }),
    trace("Others", others.filter((point) => point.fits), {
      marker: { size: 7, color: COLOURS.other, opacity: 0.75 },
    }),
    trace("Does not fit", others.filter((point) => !point.fits), {
      marker: { size: 9, symbol: "x", color: COLOURS.limit },
    }),
    trace("Front", front, {
      error_x: errorBars(front, selected("x")),
      error_y: errorBars(front, selected("y")),
      marker: {
        size: 12,
        line: { width: 1, color: "#fff" },
        color: front.map((point) => value(point, colour)),
        colorscale: FRONT_SCALE,
        showscale: front.length > 1,
        colorbar: { title: { text: title(colour), side: "right" }, thickness: 8, len: 0.8, outlinewidth: 0, xpad: 4 },
      },
    }),
    trace("Chosen", [chosen], {
      marker: { size: 20, symbol: "circle-open", color: COLOURS.ink, line: { width: 1.5 } },
      ...decoration,
    }),
  ];
}

function limitLine(axis, across) {
  const metric = selected(axis);
  if (metric.limit === null) return [];
  const at = metric.limit * metric.scale;
  return [{
    type: "line",
    [`${axis}0`]: at, [`${axis}1`]: at,
    [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1,
    line: { color: COLOURS.limit, width: 1.5, dash: "dash" },
    label: { text: plain(`limit ${metric.limitText}`), textposition: "middle", yanchor: "bottom", font: { color: COLOURS.limit, size: 11 } },
  }];
}

// The values and the limit that an axis has to hold.
function extent(metric) {
  const limit = metric.limit === null ? null : metric.limit * metric.scale;
  const shown = study.points.flatMap((point) => (point.onFront ? ends(point, metric) : [value(point, metric)]));
  const values = [limit, ...shown].filter((v) => v !== null);
  return [Math.min(...values), Math.max(...values)];
}

function axis(role, logarithmic) {
  const [low, high] = extent(selected(role)).map((v) => (logarithmic ? Math.log10(v) : v));
  const margin = (high - low || Math.abs(high) || 1) * 0.06;
  return {
    title: { text: title(selected(role)), standoff: 8 },
    type: logarithmic ? "log" : "linear",
    range: [low - margin, high + margin],
    minorloglabels: "complete",
    gridcolor: COLOURS.grid,
    linecolor: COLOURS.other,
    zeroline: false,
    automargin: true,
    // The user's zoom outlives a click, but not a change of axis.
    uirevision: `${selected(role).key} ${logarithmic}`,
  };
}

function draw() {
  const layout = {
    xaxis: axis("x", element("logarithmic").checked),
    yaxis: axis("y", false),
    shapes: [...limitLine("x", "y"), ...limitLine("y", "x")],
    margin: { l: 48, r: 12, t: 28, b: 40 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: COLOURS.ink },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "reversed" },
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: "#fff", bordercolor: COLOURS.other, font: { color: COLOURS.ink, size: 12 } },
  };
  // Plotly's own choice of buttons includes a link to its site.
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
  return Plotly.react(plot, traces(), layout, config);
}

function choose(point) {
  chosen = point;
  element("chosen-name").textContent = point.name;
  element("chosen-standing").textContent = point.standing;
  element("chosen-command").textContent = point.command;
  element("chosen-design").textContent = point.design;
  element("chosen-figures").replaceChildren();
  for (const cells of figures(point)) {
    const row = element("chosen-figures").insertRow();
    for (const cell of cells) row.insertCell().textContent = cell;
  }
  for (const row of document.querySelectorAll("[data-trial]")) {
    row.classList.toggle("chosen", Number(row.dataset.trial) === point.trial);
  }
  return draw();
}

// A far limit or baseline would squeeze the points into a corner of a linear axis.
function suggestScale() {
  const [low, high] = extent(selected("x"));
  element("logarithmic").disabled = low <= 0;
  element("logarithmic").checked = low > 0 && high / low > 8;
}

// The metrics start with the objectives, so the first three make the first picture.
["y", "x", "colour"].forEach((role, position) => {
  const menu = element(`${role}-metric`);
  study.metrics.forEach((metric, index) => menu.add(new Option(metric.label, index)));
  menu.selectedIndex = Math.min(position, study.metrics.length - 1);
  menu.addEventListener("change", () => {
    if (role === "x") suggestScale();
    draw();
  });
});
element("logarithmic").addEventListener("change", draw);
for (const row of document.querySelectorAll("[data-trial]")) {
  row.addEventListener("click", () => {
    choose(study.points.find((point) => point.trial === Number(row.dataset.trial)));
    element("chosen").scrollIntoView({ block: "nearest" });
  });
}
suggestScale();
choose(chosen).then(() => {
  plot.on("plotly_click", (event) => choose(study.points[event.points[0].customdata]));
});
