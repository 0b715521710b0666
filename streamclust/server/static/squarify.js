// The squarified treemap of Bruls, Huizing and van Wijk, in two steps so that strips can outlast a change of sizes.

import { sum } from "./arithmetic.js";

/** The worst ratio of width to height, or its inverse, among `areas` laid in a strip of this length. */
function worstAspect(areas, length, upright, stretch) {
  const depth = sum(areas) / length;
  const ratios = areas.map((area) => (upright ? depth ** 2 / area : area / depth ** 2) / stretch);
  return Math.max(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

/** Cut `sizes`, largest first, into strips of {count, upright}. Tiles aim to be `stretch` times as wide as high. */
export function planStrips(sizes, width, height, stretch) {
  const scale = (width * height) / sum(sizes);
  const areas = sizes.map((size) => size * scale);
  const strips = [];
  while (areas.length) {
    const upright = width / stretch >= height;
    const length = upright ? height : width;
    const aspect = (count) => worstAspect(areas.slice(0, count), length, upright, stretch);
    let count = 1;
    while (count < areas.length && aspect(count + 1) <= aspect(count)) count++;
    const depth = sum(areas.splice(0, count)) / length;
    if (upright) width -= depth;
    else height -= depth;
    strips.push({ count, upright });
  }
  return strips;
}

/** A box for each size, as shares of the whole: {left, top, width, height}. */
export function placeTiles(sizes, strips) {
  const waiting = [...sizes];
  const boxes = [];
  let [left, top] = [0, 0];
  for (const { count, upright } of strips) {
    const remaining = sum(waiting);
    const strip = waiting.splice(0, count);
    const total = sum(strip);
    const depth = ((upright ? 1 - left : 1 - top) * total) / remaining;
    let along = upright ? top : left;
    for (const size of strip) {
      const length = ((upright ? 1 - top : 1 - left) * size) / total;
      boxes.push(upright ? { left, top: along, width: depth, height: length } : { left: along, top, width: length, height: depth });
      along += length;
    }
    if (upright) left += depth;
    else top += depth;
  }
  return boxes;
}
