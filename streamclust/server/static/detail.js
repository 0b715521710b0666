// The selected cluster and its snippets.

import { byId, element, setText } from "./dom.js";
import { counted, legible, number, when } from "./format.js";
import { colour, showTrend } from "./marks.js";
import { working } from "./progress.js";
import { PAGE, SnippetList } from "./snippets.js";
import { drawBars } from "./sparkline.js";
import { reporting } from "./toast.js";
import { UNCLUSTERED } from "./unclustered.js";

export class Detail {
  /** The cluster as last read, or null. */
  cluster = null;
  #read;
  #extras;
  #list;
  #query = "";
  #turn = 0;
  #listed = "";

  /** `read` gets a page of a cluster, and `extras` makes the buttons that go with a snippet. */
  constructor(backend, read, extras) {
    this.#read = read;
    this.#extras = extras;
    this.#list = new SnippetList(byId("snippets"), byId("more-snippets"), backend);
    byId("snippets").onchange = () => this.#showTicked();
    byId("newer").onclick = reporting(() => this.open(this.cluster.id, this.#query));
  }

  /** The ids of the ticked snippets, with their folded copies. */
  get ticked() {
    return [...byId("snippets").querySelectorAll(":checked")].flatMap((box) => JSON.parse(box.value));
  }

  /** `first` is a snippet to put at the top. If the cluster cannot be read, no other is left in its place. */
  async open(id, q, first) {
    const turn = ++this.#turn;
    const cluster = await working("Reading…", this.#read(id, { q, limit: PAGE, rest: true })).catch((error) => {
      if (turn === this.#turn && id !== this.cluster?.id && error.status !== 404) this.close();
      throw error;
    });
    if (turn !== this.#turn) return;
    this.#query = q;
    this.#showHead(cluster);
    this.#showSnippets(cluster, first);
    byId("detail").classList.add("open");
    byId("reading").scrollTop = 0;
  }

  close() {
    this.#turn++;
    this.cluster = null;
    byId("detail").classList.remove("open");
  }

  /** Bring the heading up to date. The snippets stay as they are until the user asks for the latest. */
  async update(listed) {
    const turn = this.#turn;
    const cluster = listed ?? (await this.#read(this.cluster.id, { q: "", limit: 0, fold: false }));
    if (turn !== this.#turn) return;
    this.#showHead(cluster);
    byId("newer").hidden = version(cluster) === this.#listed;
  }

  #showHead(cluster) {
    this.cluster = cluster;
    colour(byId("detail"), cluster);
    byId("detail").classList.toggle("unclustered", cluster.id === UNCLUSTERED);
    setText(byId("label"), legible(cluster.label));
    showTrend(byId("trend"), cluster);
    const facts = [counted(cluster.size, "snippet"), when(cluster.first_seen, cluster.last_seen)];
    setText(byId("facts"), facts.filter(Boolean).join(" · "));
    drawBars(byId("activity"), cluster.activity);
    setText(byId("mute"), cluster.muted ? "Unmute" : "Mute");
  }

  #showSnippets(cluster, first) {
    const { label, phrases, snippets, rest, count, size } = cluster;
    const q = this.#query;
    this.#listed = version(cluster);
    byId("phrases").replaceChildren(...phrases.map((phrase) => element("li", { dir: "auto" }, legible(phrase))));
    const words = label.split(/,? /).filter((word) => word.length > 3);
    const manner = { q, phrases: cluster.id === UNCLUSTERED ? [] : [label, ...words, ...phrases], extras: this.#extras };
    const ids = first && [...snippets.map(({ ids }) => ids), ...rest].find((group) => group.includes(first.id));
    const leading = ids ? [{ ...first, ids: [...new Set([first.id, ...ids])], copies: ids.length }] : [];
    this.#list.show({ ...cluster, snippets: [...leading, ...snippets], rest: rest.filter((group) => group !== ids) }, manner);
    byId("snippets").classList.toggle("led", Boolean(ids));
    const order = q && count < size ? `${number(count)} of ${number(size)} match the search` : q ? "All match the search" : "Newest first";
    setText(byId("listing"), count ? order : "");
    setText(byId("no-snippets"), q && size ? "No snippet here matches the search." : "There are no snippets here now.");
    byId("no-snippets").hidden = byId("snippets").children.length > 0;
    byId("newer").hidden = true;
    this.#showTicked();
  }

  #showTicked() {
    const count = this.ticked.length;
    const folded = count - byId("snippets").querySelectorAll(":checked").length;
    setText(byId("ticked"), `${counted(count, "snippet")} selected${folded ? `, ${number(folded)} of them folded` : ""}`);
    byId("snippet-edits").hidden = !count;
    byId("cluster-edits").hidden = count > 0;
  }
}

function version({ size, first_seen: firstSeen, last_seen: lastSeen }) {
  return String([size, firstSeen, lastSeen]);
}
