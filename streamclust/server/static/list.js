// The ranked list.

import { ClusterButtons } from "./buttons.js";
import { arrange, byId, element } from "./dom.js";
import { Stillness, steadyOrder } from "./steady.js";

function row({ button, label, size, sample, trend, spark }) {
  button.className = "row";
  button.append(element("span", { className: "name" }, label, trend), spark, size, sample);
  return element("li", {}, button);
}

export class RankedList {
  #stillness = new Stillness(byId("ranking"));
  #scores = "";

  constructor(select) {
    this.buttons = new ClusterButtons(byId("list"), row, select);
  }

  /** `exactly` keeps the order that is given, which for a search is not that of the scores. */
  show(clusters, asked, exactly) {
    const earlier = this.buttons.ids;
    const scores = String(clusters.map((cluster) => cluster.score));
    const settled = scores === this.#scores;
    this.#scores = scores;
    if (this.#stillness.mayMove(asked || !earlier.length)) {
      const ordered = asked || settled || exactly ? clusters : steadyOrder(clusters, earlier, (cluster) => cluster.score);
      arrange(byId("list"), this.buttons.keep(ordered));
    }
    this.buttons.fill(clusters);
  }
}
