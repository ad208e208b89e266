// The study's figures, and its front under the limits as the sliders stand.
const element = (id) => document.getElementById(id);
const study = JSON.parse(element("study").textContent);
const points = JSON.parse(element("points").textContent);
const metricOf = (key) => study.metrics.find((metric) => metric.key === key);

// By metric, in stored units; null is no limit.
const limits = Object.fromEntries(study.metrics.map((metric) => [metric.key, metric.limit]));

const stored = (point, metric) => point.figures[metric.key]?.[0] ?? null;
const demand = (point, metric) => point.demands[metric.key]?.[0] ?? stored(point, metric);
const sign = (metric) => (metric.higher_is_better ? -1 : 1);
const isMoved = (metric) => limits[metric.key] !== metric.limit;

// In the metric's unit.
function value(point, metric) {
  return stored(point, metric) === null ? null : stored(point, metric) * metric.scale;
}

function isPast(amount, limit, metric) {
  return amount !== null && limit !== null && sign(metric) * amount > sign(metric) * limit;
}

const breaks = (point, metric) => isPast(demand(point, metric), limits[metric.key], metric);
const fits = (point) => !study.metrics.some((metric) => breaks(point, metric));

// By the study's own limits, wherever the sliders stand.
function isBeyondTheStudy(point, metrics = study.metrics) {
  return metrics.some((metric) => isPast(demand(point, metric), metric.limit, metric));
}

// As in kwsnas.study.front: equals both stay, and cross-validated misses displace all others.
function currentFront() {
  const fitting = points.filter(fits);
  const surer = fitting.filter((point) => point.isCrossValidated && study.objectives[0] === "miss_rate");
  const objectives = study.objectives.map(metricOf);
  const gaps = (a, b) => objectives.map((metric) => sign(metric) * (stored(a, metric) - stored(b, metric)));
  const beats = (a, b) => gaps(a, b).every((gap) => gap <= 0) && gaps(a, b).some((gap) => gap < 0);
  const front = [];
  // In this order, no point is beaten by a later one.
  for (const point of (surer.length ? surer : fitting).sort((a, b) => gaps(a, b).find(Boolean) ?? 0)) {
    if (!front.some((earlier) => beats(earlier, point))) front.push(point);
  }
  return new Set(front);
}

// What qualifies a figure: its interval, or what its limit is held against instead.
function remark(point, metric) {
  return point.intervals[metric.key]?.[2] ?? point.demands[metric.key]?.[1] ?? "";
}

// Of those that people choose by, or of the rest: one [label, figure, basis, remark] each.
function figures(point, areMain) {
  return study.metrics
    .filter((metric) => metric.key in point.figures && study.columns.includes(metric.key) === areMain)
    .map((metric) => [metric.label, ...point.figures[metric.key].slice(1), remark(point, metric)]);
}

// Such as "validation clips" for "validation clips, integer C".
const briefly = (basis) => basis.split(",")[0];

function placeOf(point, front) {
  if (front.has(point)) return "on the front";
  const broken = study.metrics.filter((metric) => breaks(point, metric));
  return broken.length ? `outside the limit on ${broken.map((metric) => metric.label).join(", ")}` : "not on the front";
}

function standing(point, front) {
  const isChanged = front.has(point) !== point.onFront || fits(point) === isBeyondTheStudy(point);
  return isChanged ? `${point.standing}. With the sliders: ${placeOf(point, front)}` : point.standing;
}
