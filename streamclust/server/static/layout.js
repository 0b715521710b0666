// One level of a treemap, which keeps its arrangement while sizes drift. A box is {left, top, width, height}.

import { sum } from "./arithmetic.js";
import { placeTiles, planStrips } from "./squarify.js";
import { steadyOrder } from "./steady.js";

const STRETCH = 1.3; // Labels read best in tiles that are wider than high.
const REPLAN_AFTER_GROWTH = 1.5;

const near = (a, b) => Math.max(a / b, b / a) < REPLAN_AFTER_GROWTH;

/** Put an element at `box`, within a parent of the size of `whole`. */
export function position({ style }, box, whole) {
  style.left = `${(100 * box.left) / whole.width}%`;
  style.top = `${(100 * box.top) / whole.height}%`;
  style.width = `${(100 * box.width) / whole.width}%`;
  style.height = `${(100 * box.height) / whole.height}%`;
}

export class Layout {
  #ids = [];
  #plan = { strips: [], shares: [], aspect: 1 };

  /** An {item, box} for each of `items`. They fill `area` by their sizes. */
  place(items, area, afresh) {
    const ordered = steadyOrder(items, afresh ? [] : this.#ids, (item) => item.size);
    this.#ids = ordered.map(({ id }) => id);
    const total = sum(ordered.map((item) => item.size));
    const shares = ordered.map((item) => item.size / total);
    const aspect = area.width / area.height;
    if (afresh || !this.#suits(shares, aspect)) {
      this.#plan = { shares, aspect, strips: planStrips(shares, area.width, area.height, STRETCH) };
    }
    return placeTiles(shares, this.#plan.strips).map(({ left, top, width, height }, index) => ({
      item: ordered[index],
      box: {
        left: area.left + left * area.width,
        top: area.top + top * area.height,
        width: width * area.width,
        height: height * area.height,
      },
    }));
  }

  /** While the plan does, tiles swell and shrink but keep their neighbours. */
  #suits(shares, aspect) {
    const plan = this.#plan;
    return near(aspect, plan.aspect) && shares.length === plan.shares.length && shares.every((share, at) => near(share, plan.shares[at]));
  }
}
