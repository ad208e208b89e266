// A slider and a field for each limit. They change `limits`.
const inUnits = (amount, metric) => Number((amount * metric.scale).toPrecision(4));

// To three digits, and outwards, so that the point that it came from stays within it.
function roundedLimit(need, metric) {
  if (need <= 0) return 0;
  const step = 10 ** (Math.floor(Math.log10(need * metric.scale)) - 2);
  const steps = Math.round((need * metric.scale) / step);
  const [near, further] = [steps, steps + sign(metric)].map((count) => typedLimit(count * step, metric));
  return sign(metric) * near >= sign(metric) * need ? near : further;
}

// Without the rounding, 94% could come to a hair more than a candidate's 0.94.
function typedLimit(amount, metric) {
  return Number((amount / metric.scale).toPrecision(12));
}

// Only where some candidate comes or goes, so that every step does something. Lowest first.
function stopsOf(metric) {
  const needs = points.map((point) => demand(point, metric)).filter((need) => need !== null);
  const amounts = new Set([...needs.map((need) => roundedLimit(need, metric)), metric.limit]);
  const stops = [...amounts].filter((stop) => stop !== null).sort((a, b) => a - b);
  return metric.higher_is_better ? [null, ...stops] : [...stops, null];
}

// Gives a function that puts it back to the study's limit.
function addSlider(metric, changed) {
  const slider = element("slider").content.firstElementChild.cloneNode(true);
  const [label, field, unit, range] = slider.children;
  const stops = stopsOf(metric);
  const name = `${metric.label} ${metric.higher_is_better ? "≥" : "≤"}`;
  slider.dataset.metric = metric.key;
  slider.title = `The study's limit: ${metric.limit === null ? "none" : metric.limitText}`;
  label.textContent = range.ariaLabel = name;
  field.ariaLabel = `${name} (${metric.unit})`;
  unit.textContent = metric.unit;
  range.max = stops.length - 1;

  function set(limit, isTyped) {
    limits[metric.key] = limit;
    const distances = stops.map((stop) => (stop === limit ? -1 : stop === null || limit === null ? Infinity : Math.abs(stop - limit)));
    range.value = distances.indexOf(Math.min(...distances));
    range.ariaValueText = limit === null ? "any" : `${inUnits(limit, metric)} ${metric.unit}`;
    if (!isTyped) field.value = limit === null ? "" : inUnits(limit, metric);
    slider.classList.toggle("moved", isMoved(metric));
  }

  range.addEventListener("input", () => {
    set(stops[range.value], false);
    changed();
  });
  field.addEventListener("input", () => {
    set(field.valueAsNumber >= 0 ? typedLimit(field.valueAsNumber, metric) : null, true);
    changed();
  });
  element("sliders").append(slider);
  set(metric.limit, false);
  return () => set(metric.limit, false);
}

function addSliders(changed) {
  const resets = study.sliders.map((key) => addSlider(metricOf(key), changed));
  element("reset").addEventListener("click", () => {
    for (const reset of resets) reset();
    changed();
  });
}

function showTally(front) {
  const isRelaxed = (metric) => isMoved(metric) && (limits[metric.key] === null || isPast(limits[metric.key], metric.limit, metric));
  const untried = study.metrics.filter((metric) => isRelaxed(metric) && !points.some((point) => isBeyondTheStudy(point, [metric])));
  const fitting = points.filter(fits);
  const admitted = fitting.filter((point) => isBeyondTheStudy(point)).length;
  element("counts").textContent = [
    `${fitting.length} fit${admitted ? ` (${admitted} newly)` : ""}, ${front.size} on the front.`,
    ...(untried.length ? [`None trained past the ${untried.map((metric) => metric.label).join(" or ")} limit.`] : []),
  ].join(" ");
  element("reset").disabled = !study.metrics.some(isMoved);
}
