// Snippets from anywhere in the stream: the best for a search, those like an example, and outliers.
// A finding is {outliers}, {q}, {text} or {id, text}; all but the first may have `like` and `unlike`.

import { askForText } from "./dialogs.js";
import { byId, element, setText } from "./dom.js";
import { legible, number } from "./format.js";
import { colour } from "./marks.js";
import { phrasePattern, snippetItem } from "./snippet.js";
import { reporting } from "./toast.js";

const SHOWN = 40;
const NEAREST_CLUSTERS = 4;
const NEAR_SHARE = 0.3; // of the best one's score

function find(server, { outliers, q, text, id, like = [], unlike = [] }) {
  if (outliers) return server.read("outliers", { limit: SHOWN });
  if (like.length || unlike.length) {
    return server.ask(`feedback?limit=${SHOWN}`, id ? { like: [id, ...like], unlike } : { like, unlike, q: q ?? text });
  }
  if (q) return server.read("search", { q, limit: SHOWN, per_cluster: 1 });
  return server.ask(`similar?limit=${SHOWN}`, id ? { id } : { text });
}

function described({ outliers, q, text, like = [], unlike = [] }) {
  if (outliers) return ["Outliers", "The snippets furthest from every topic"];
  const judged = [like.length && `more like ${number(like.length)}`, unlike.length && `less like ${number(unlike.length)}`];
  return [q ? "Best matches" : "Similar snippets", `“${q ?? text}”`, judged.filter(Boolean).join(", ")];
}

export class Findings {
  #server;
  #trail;

  constructor(server, trail) {
    this.#server = server;
    this.#trail = trail;
    byId("outliers").onclick = () => trail.go({ finding: { outliers: true } });
    byId("matches").onclick = () => trail.go({ finding: { q: trail.place.q } });
    byId("example").onclick = reporting(async () => {
      const text = await askForText();
      if (text) await trail.go({ finding: { text } });
    });
    byId("undo").onclick = () => history.back();
  }

  /** The button that finds a snippet's neighbours. */
  likeButton({ id, title, text }) {
    return this.#button("More like this", { id, text: title || text });
  }

  async show(finding) {
    const { clusters = [], snippets } = await find(this.#server, finding);
    if (this.#trail.place.finding !== finding) return;
    const [heading, source, judged] = described(finding);
    setText(byId("finding"), heading);
    setText(byId("finding-source"), legible(source));
    setText(byId("judged"), judged ? `Refined: ${judged}` : "");
    const nearest = clusters.slice(0, NEAREST_CLUSTERS).filter(({ score }) => score >= NEAR_SHARE * clusters[0].score);
    byId("nearest").replaceChildren(...nearest.map((cluster) => this.#chip(cluster)));
    const pattern = phrasePattern([], finding.q ?? "");
    byId("found").replaceChildren(...snippets.map((snippet) => snippetItem(snippet, pattern, this.#judges(finding, snippet))));
    byId("none-found").hidden = snippets.length > 0;
    byId("detail").classList.add("finding");
    byId("found").parentElement.scrollTop = 0;
    byId("finding").focus({ preventScroll: true });
  }

  #judges(finding, snippet) {
    if (finding.outliers) return [this.likeButton(snippet)];
    const judging = (side) => ({ ...finding, [side]: [...(finding[side] ?? []), snippet.id] });
    return [this.#button("More like this", judging("like")), this.#button("Less like this", judging("unlike"))];
  }

  #button(name, finding) {
    return element("button", { className: "quiet", onclick: () => this.#trail.go({ finding }) }, name);
  }

  #chip(cluster) {
    const onclick = () => this.#trail.go({ view: null, selected: cluster.id, q: "" });
    const chip = element("button", { className: "chip", dir: "auto", onclick }, legible(cluster.label));
    colour(chip, cluster);
    return chip;
  }
}
