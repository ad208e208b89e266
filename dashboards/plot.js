// The plot, and the menus of its axes.
const plot = element("plot");
const COLOURS = { ink: "#1b2530", grid: "#edf0f3", other: "#b4bec8", limit: "#c8372d", step: "#8fb4d6", moved: "#d9730d", baseline: "#8a3fa8" };
const FRONT_SCALE = [[0, "#7fd6c2"], [0.5, "#2a86c4"], [1, "#2b2a7a"]];

// Plotly reads its labels as a kind of HTML.
const plain = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
const selected = (role) => study.metrics[element(`${role}-metric`).value];
const title = (metric) => plain(metric.unit ? `${metric.label} (${metric.unit})` : metric.label);

// The two ends, in the units of the axis. Without an interval, both are the value.
function ends(point, metric) {
  const interval = point.intervals[metric.key]?.slice(0, 2);
  return interval?.map((end) => end * metric.scale) ?? [value(point, metric), value(point, metric)];
}

function errorBars(shown, metric) {
  return {
    visible: shown.some((point) => metric.key in point.intervals),
    array: shown.map((point) => ends(point, metric)[1] - value(point, metric)),
    arrayminus: shown.map((point) => value(point, metric) - ends(point, metric)[0]),
    color: COLOURS.step,
    thickness: 1,
    width: 3,
  };
}

function hoverText(point, front) {
  const lines = figures(point, true)
    .map((cells) => cells.map(plain))
    .map(([label, figure, basis, note]) => `${label} <b>${figure}</b>` + (note && `, ${note}`) + (basis && ` <i>(${basis})</i>`));
  return [`<b>${plain(point.name)}</b>`, plain(standing(point, front)), ...lines].join("<br>");
}

function trace(name, shown, style) {
  return {
    name,
    mode: "markers",
    x: shown.map((point) => value(point, selected("x"))),
    y: shown.map((point) => value(point, selected("y"))),
    hoverinfo: "skip",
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

function traces(onFront, chosen) {
  const front = points.filter((point) => onFront.has(point));
  const others = points.filter((point) => !onFront.has(point));
  const colour = selected("colour");
  const clickable = (name, shown, style) => trace(name, shown, {
    customdata: shown.map((point) => points.indexOf(point)),
    hovertext: shown.map((point) => hoverText(point, onFront)),
    hoverinfo: "text",
    ...style,
  });
  return [
    trace("Steps", staircase(front), {
      mode: "lines",
      line: { shape: "hv", width: 1.5, color: COLOURS.step },
      showlegend: false,
    }),
    trace("Baseline", points.filter((point) => point.isBaseline), {
      marker: { size: 19, symbol: "diamond-open", color: COLOURS.baseline, line: { width: 2 } },
    }),
    clickable("Others", others.filter(fits), {
      marker: { size: 7, color: COLOURS.other, opacity: 0.75 },
    }),
    clickable("Does not fit", others.filter((point) => !fits(point)), {
      marker: { size: 7, symbol: "x-thin", line: { width: 1.5, color: COLOURS.limit }, opacity: 0.7 },
    }),
    clickable("Front", front, {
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
      showlegend: false,
    }),
  ];
}

// The study's limit, and the slider's if that has been moved.
function limitLines(axis, across) {
  const metric = selected(axis);
  const line = (limit, text, color, yanchor) => ({
    type: "line",
    [`${axis}0`]: limit * metric.scale, [`${axis}1`]: limit * metric.scale,
    [`${across}ref`]: "paper", [`${across}0`]: 0, [`${across}1`]: 1,
    line: { color, width: 1.5, dash: "dash" },
    label: { text: plain(text), textposition: "middle", yanchor, font: { color, size: 11 } },
  });
  const moved = isMoved(metric) ? limits[metric.key] : null;
  return [
    ...(metric.limit === null ? [] : [line(metric.limit, `limit ${metric.limitText}`, COLOURS.limit, "bottom")]),
    ...(moved === null ? [] : [line(moved, `${inUnits(moved, metric)} ${metric.unit}`, COLOURS.moved, "top")]),
  ];
}

// The values and the limit that an axis has to hold. It stands still while a slider moves.
function extent(metric) {
  const limit = metric.limit === null ? null : metric.limit * metric.scale;
  const shown = points.flatMap((point) => (point.onFront ? ends(point, metric) : [value(point, metric)]));
  const values = [limit, ...shown].filter((v) => v !== null);
  return [Math.min(...values), Math.max(...values)];
}

function roundValues(lowPower, highPower) {
  const powers = Array.from({ length: Math.ceil(highPower - lowPower) + 2 }, (_, index) => Math.floor(lowPower) + index);
  return powers.flatMap((power) => [1, 2, 3, 5].map((digit) => Number(`${digit}e${power}`)));
}

function axis(role, logarithmic) {
  const [low, high] = extent(selected(role)).map((v) => (logarithmic ? Math.log10(v) : v));
  const margin = (high - low || Math.abs(high) || 1) * 0.06;
  return {
    title: { text: title(selected(role)), standoff: 8 },
    type: logarithmic ? "log" : "linear",
    range: [low - margin, high + margin],
    minorloglabels: "complete",
    // Left to itself, Plotly labels the powers of ten larger and lower than the rest.
    ...(logarithmic && high - low > 0.6 ? { tickvals: roundValues(low, high) } : {}),
    gridcolor: COLOURS.grid,
    linecolor: COLOURS.other,
    zeroline: false,
    automargin: true,
    // The user's zoom outlives a click, but not a change of axis.
    uirevision: `${selected(role).key} ${logarithmic}`,
  };
}

function drawPlot(front, chosen) {
  const layout = {
    xaxis: axis("x", element("logarithmic").checked),
    yaxis: axis("y", false),
    shapes: [...limitLines("x", "y"), ...limitLines("y", "x")],
    margin: { l: 48, r: 12, t: 28, b: 40 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: COLOURS.ink },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "reversed" },
    hovermode: "closest",
    hoverlabel: { align: "left", bgcolor: "#fff", bordercolor: COLOURS.other, font: { color: COLOURS.ink, size: 12 } },
  };
  // Plotly's own choice of buttons includes a link to its site.
  const config = { displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };
  return Plotly.react(plot, traces(front, chosen), layout, config);
}

// A far limit or baseline would squeeze the points into a corner of a linear axis.
function suggestScale() {
  const [low, high] = extent(selected("x"));
  element("logarithmic").disabled = low <= 0;
  element("logarithmic").checked = low > 0 && high / low > 8;
}

// The metrics start with the objectives, so the first three make the first picture.
function addMenus(changed) {
  ["y", "x", "colour"].forEach((role, position) => {
    const menu = element(`${role}-metric`);
    study.metrics.forEach((metric, index) => menu.add(new Option(metric.label, index)));
    menu.selectedIndex = Math.min(position, study.metrics.length - 1);
    menu.addEventListener("change", () => {
      if (role === "x") suggestScale();
      changed();
    });
  });
  element("logarithmic").addEventListener("change", changed);
  suggestScale();
}
