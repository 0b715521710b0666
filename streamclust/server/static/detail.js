// The selected cluster and its snippets.

import { byId, element, setText } from "./dom.js";
import { counted, legible, when } from "./format.js";
import { colour, showTrend } from "./marks.js";
import { phrasePattern, snippetItem } from "./snippet.js";
import { drawBars } from "./sparkline.js";
import { Stillness } from "./steady.js";
import { reporting } from "./toast.js";

const PAGE = 40;

export class Detail {
  /** The cluster as last read, or null. */
  cluster = null;
  #read;
  #buttons;
  #stillness = new Stillness(byId("detail"));
  #query = "";
  #turn = 0;
  #offset = 0;
  #listed = "";

  /** `read` gets a page of a cluster, and `buttons` makes those that go with a snippet. */
  constructor(read, buttons) {
    this.#read = read;
    this.#buttons = buttons;
    byId("snippets").onchange = () => this.#showTicked();
    byId("newer").onclick = reporting(() => this.open(this.cluster.id, this.#query));
    byId("more-snippets").onclick = reporting(() => this.#extend());
  }

  /** The ids of the ticked snippets, with their folded copies. */
  get ticked() {
    return [...byId("snippets").querySelectorAll(":checked")].flatMap((box) => JSON.parse(box.value));
  }

  async open(id, query) {
    const turn = ++this.#turn;
    const cluster = await this.#page(id, query, 0);
    if (turn !== this.#turn) return;
    this.#query = query;
    this.#showHead(cluster);
    this.#showSnippets(cluster);
    byId("detail").classList.add("open");
    byId("reading").scrollTop = 0;
  }

  close() {
    this.#turn++;
    this.cluster = null;
    byId("detail").classList.remove("open");
  }

  /** Catch up with the stream, but never change the snippets under someone who is reading or ticking them. */
  async update(listed) {
    if (!this.cluster) return;
    const turn = this.#turn;
    const unchanged = listed && version(listed) === this.#listed;
    if (listed) this.#showHead(listed);
    if (unchanged) return;
    const reading = byId("reading");
    const busy = reading.scrollTop > 0 || this.ticked.length || reading.contains(document.activeElement);
    const free = !busy && this.#stillness.mayMove(false);
    const cluster = listed && !free ? listed : await this.#page(this.cluster.id, this.#query, 0);
    if (turn !== this.#turn) return;
    this.#showHead(cluster);
    if (version(cluster) === this.#listed) return;
    if (free && !this.ticked.length) this.#showSnippets(cluster);
    else byId("newer").hidden = !busy;
  }

  #page(id, q, offset) {
    return this.#read(id, { q, offset, limit: PAGE });
  }

  #showHead(cluster) {
    this.cluster = cluster;
    colour(byId("detail"), cluster);
    setText(byId("label"), legible(cluster.label));
    showTrend(byId("trend"), cluster);
    const facts = [counted(cluster.size, "snippet"), when(cluster.first_seen, cluster.last_seen)];
    setText(byId("facts"), facts.filter(Boolean).join(" · "));
    drawBars(byId("activity"), cluster.activity);
    setText(byId("mute"), cluster.muted ? "Unmute" : "Mute");
  }

  #showSnippets(cluster) {
    this.#listed = version(cluster);
    this.#offset = 0;
    byId("phrases").replaceChildren(...cluster.phrases.map((phrase) => element("li", { dir: "auto" }, legible(phrase))));
    byId("snippets").replaceChildren();
    byId("newer").hidden = true;
    this.#append(cluster);
    this.#showTicked();
  }

  async #extend() {
    const [turn, offset] = [this.#turn, this.#offset];
    const page = await this.#page(this.cluster.id, this.#query, offset);
    if (turn === this.#turn && offset === this.#offset) this.#append(page);
  }

  #append({ label, phrases, snippets, total }) {
    const pattern = phrasePattern([label, ...label.split(" ").filter((word) => word.length > 3), ...phrases], this.#query);
    // Arrivals push snippets down the pages, so a page may repeat some that are shown.
    const shown = new Set([...byId("snippets").children].map((item) => item.dataset.id));
    for (const snippet of snippets.filter(({ id }) => !shown.has(id))) {
      byId("snippets").appendChild(snippetItem(snippet, pattern, this.#buttons(snippet))).dataset.id = snippet.id;
    }
    this.#offset += PAGE;
    setText(byId("no-snippets"), this.#query ? "No snippet here matches the search." : "These snippets have expired.");
    byId("no-snippets").hidden = byId("snippets").children.length > 0;
    byId("more-snippets").hidden = this.#offset >= total;
  }

  #showTicked() {
    const count = this.ticked.length;
    setText(byId("ticked"), `${counted(count, "snippet")} selected`);
    byId("snippet-edits").hidden = !count;
    byId("cluster-edits").hidden = count > 0;
  }
}

function version({ size, last_seen: lastSeen, activity }) {
  return String([size, lastSeen, activity]);
}
