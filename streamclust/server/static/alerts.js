// The alerts that were raised, newest first, and how many of them the user has yet to see.

import { byId, element, setText, storage } from "./dom.js";
import { brief, legible, number, when } from "./format.js";
import { showTrend } from "./marks.js";
import { Paced } from "./paced.js";
import { reporting } from "./toast.js";

const SEEN = "streamclust-alert-seen";

/** Ids begin again in another stream, so an alert is known by more than its id. */
const mark = ({ id, arrival, time }) => String([id, arrival, time]);

export class Alerts {
  #backend;
  #select;
  #paced = new Paced();
  #seen = storage()?.getItem(SEEN);
  #range = {};

  constructor(backend, select) {
    [this.#backend, this.#select] = [backend, select];
    const panel = byId("alerts");
    panel.onbeforetoggle = ({ newState }) => newState === "open" && reporting(() => this.#open())();
    panel.onkeydown = (event) => event.stopPropagation(); // The page's keys would act behind it.
  }

  get #seenId() {
    return parseInt(this.#seen) || 0;
  }

  /** Resolves to the id of the latest. */
  read(version, asked) {
    return this.#paced.get(version, asked, async () => {
      const id = this.#seenId;
      const { alerts: [seen], last_id: lastId } = await this.#backend.read("alerts", { after: Math.max(id - 1, 0), limit: 1 });
      if (id === this.#seenId && (!seen || (seen.id === id && mark(seen) !== this.#seen))) this.#seen = null;
      return lastId;
    });
  }

  show(lastId, range) {
    const unseen = Math.max(lastId - this.#seenId, 0);
    this.#range = range;
    setText(byId("unseen"), unseen ? brief(unseen) : "");
  }

  async #open() {
    const { alerts } = await this.#backend.read("alerts", {});
    const { since = null, until = null } = this.#range;
    const inside = ({ time }) => (since ?? until) === null || (time !== null && time >= (since ?? time) && time < until);
    const [kept, seen] = [alerts.filter(inside), this.#seenId];
    byId("alert-list").replaceChildren(...kept.toReversed().map((alert) => this.#item(alert, alert.id > seen)));
    const note = alerts.length ? `${number(kept.length)} of ${number(alerts.length)} are in this time range.` : "None so far. An alert is raised when a topic is new or rises sharply.";
    setText(byId("alert-note"), kept.length && kept.length === alerts.length ? "" : note);
    if (alerts.length) storage()?.setItem(SEEN, (this.#seen = mark(alerts.at(-1))));
    setText(byId("unseen"), "");
    byId("alerts").focus();
  }

  #item({ kind, cluster_id: id, label, time, count, among, before, samples }, unseen) {
    const badge = element("span", { className: "trend" });
    showTrend(badge, { trend: kind });
    const onclick = () => {
      byId("alerts").hidePopover();
      this.#select(id);
    };
    const button = element(
      "button",
      { onclick, className: unseen ? "unseen" : "" },
      element("span", { className: "name" }, badge, element("bdi", { className: "label" }, legible(label)), element("small", {}, when(time))),
      element("small", {}, `${number(count)} of the latest ${number(among)} snippets, against ${number(before)} before`),
      samples.length && element("span", { className: "quote", dir: "auto" }, legible(samples.at(-1).text)),
    );
    return element("li", {}, button);
  }
}
