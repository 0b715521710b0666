// Small charts that stretch to their container. Values come oldest first, and the scale starts at zero.

const SVG = "http://www.w3.org/2000/svg";
const LEAST_PEAK = 3; // so that a lone arrival does not look like a burst

function shape(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** `paths` gives the outline for each class of path. */
function draw(container, width, paths) {
  const outlines = Object.values(paths).join();
  if (container.dataset.outlines === outlines) return;
  container.dataset.outlines = outlines;
  const chart = shape("svg", { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", "aria-hidden": true });
  chart.append(...Object.entries(paths).map(([kind, d]) => shape("path", { class: kind, d })));
  container.replaceChildren(chart);
}

const tops = (values, peak) => values.map((value) => Math.round(100 - (96 * value) / peak) - 4);

export function drawBars(container, counts) {
  const bars = tops(counts, Math.max(...counts, LEAST_PEAK)).map((top, x) => `M${x + 0.12},100V${top}h0.76V100Z`);
  draw(container, counts.length, { bars: bars.join("") });
}

export function drawLine(container, values) {
  if (values.length < 2) return;
  const line = `M${tops(values, 1.2 * Math.max(...values) || 1).map((top, x) => `${x},${top}`).join("L")}`;
  draw(container, values.length - 1, { area: `${line}V100H0Z`, line });
}
