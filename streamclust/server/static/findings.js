// Snippets from anywhere in the stream: the best for a search, those like an example, and outliers.
// A finding is {outliers}, {q}, {text} or {id, text}; all but the first may have `like` and `unlike`, each of {id, text}.

import { askForText } from "./dialogs.js";
import { byId, element, setText } from "./dom.js";
import { counted, legible, number } from "./format.js";
import { colour } from "./marks.js";
import { working } from "./progress.js";
import { PAGE, SnippetList } from "./snippets.js";
import { reporting } from "./toast.js";
import { UNCLUSTERED } from "./unclustered.js";

const NEAREST_CLUSTERS = 4;
const NEAR_SHARE = 0.3; // of the best one's score
const MOST_RANKED = 10_000;
const EXAMPLE_LENGTH = 900;

const exampleOf = ({ id, title, text, readable }) => ({ id, text: `${title} ${readable ?? text}`.trim().slice(0, EXAMPLE_LENGTH).toWellFormed() });

/** A liked snippet that has left the window counts by its text, and an unliked one no longer counts. */
async function rank(server, { outliers, q, text, id, like = [], unlike = [] }, limit) {
  if (outliers) return server.read("outliers", { limit });
  const liked = id ? [{ id, text }, ...like] : like;
  const { rest } = await server.lookup([...liked, ...unlike].map(({ id }) => id), { limit: 0, fold: false, rest: true });
  const held = new Set(rest.flat());
  if (!like.length && !unlike.length) return server.ask(`similar?limit=${limit}`, held.has(id) ? { id } : { text });
  const heldIds = (examples) => examples.map(({ id }) => id).filter((id) => held.has(id));
  const texts = [...(id ? [] : [q ?? text]), ...liked.filter(({ id }) => !held.has(id)).map(({ text }) => text)];
  return server.ask(`feedback?limit=${limit}`, { like: heldIds(liked), unlike: heldIds(unlike), q: texts.join("\n") });
}

/** Each call of the result gives a ranking that is twice as long as the last. */
function lengthening(server, finding) {
  let limit = PAGE;
  return async () => {
    const found = await rank(server, finding, limit);
    const hasMore = limit < MOST_RANKED && found.snippets.flatMap(({ ids }) => ids).length >= limit;
    limit = Math.min(2 * limit, MOST_RANKED);
    return { ...found, hasMore };
  };
}

async function matches(server, q) {
  const reads = [server.read("search", { q, limit: NEAREST_CLUSTERS, per_cluster: 1 }), server.read("snippets", { q, limit: PAGE, rest: true })];
  return Object.assign(...(await Promise.all(reads)));
}

function described({ outliers, q, text, like = [], unlike = [] }) {
  if (outliers) return ["Outliers", "The snippets furthest from every topic"];
  const judged = [like.length && `more like ${number(like.length)}`, unlike.length && `less like ${number(unlike.length)}`];
  return [q ? "Best matches" : "Similar snippets", `“${q ?? text}”`, judged.filter(Boolean).join(", ")];
}

export class Findings {
  #server;
  #trail;
  #list;

  constructor(server, trail) {
    this.#server = server;
    this.#trail = trail;
    this.#list = new SnippetList(byId("found"), byId("more-found"), server);
    byId("outliers").onclick = () => trail.go({ finding: { outliers: true } });
    byId("matches").onclick = () => trail.go({ finding: { q: trail.place.q } });
    byId("example").onclick = reporting(async () => {
      const text = await askForText();
      if (text) await trail.go({ finding: { text } });
    });
    byId("found").onclick = ({ target }) => {
      if (!target.closest("a, button") && getSelection().isCollapsed) target.closest("li")?.querySelector(".home").click();
    };
    byId("undo").onclick = () => history.back();
  }

  /** The button that finds a snippet's neighbours. */
  likeButton(snippet) {
    return element("span", { className: "judges" }, this.#button("More like this", exampleOf(snippet)));
  }

  async show(finding) {
    const { q, like, unlike } = finding;
    const further = q && !like && !unlike ? null : lengthening(this.#server, finding);
    const page = await working("Searching…", further?.() ?? matches(this.#server, q));
    if (this.#trail.place.finding !== finding) return;
    const { clusters = [], snippets, count } = page;
    const [heading, source, judged] = described(finding);
    setText(byId("finding"), heading);
    setText(byId("finding-source"), legible(source));
    setText(byId("judged"), judged ? `Refined: ${judged}` : count ? counted(count, "snippet") : "");
    const nearest = clusters.slice(0, NEAREST_CLUSTERS).filter(({ score }) => score >= NEAR_SHARE * clusters[0].score);
    byId("nearest").replaceChildren(...nearest.map((cluster) => this.#chip(cluster)));
    const extras = (snippet) => [this.#home(snippet), this.#judges(finding, snippet)];
    this.#list.show(page, { q, phrases: q && further ? q.split(/\s+/) : [], extras, further });
    byId("none-found").hidden = snippets.length > 0;
    byId("detail").classList.add("finding");
    byId("found").parentElement.scrollTop = 0;
    byId("finding").focus({ preventScroll: true });
  }

  #judges(finding, snippet) {
    if (finding.outliers) return this.likeButton(snippet);
    const judge = (name, side) => this.#button(name, { ...finding, [side]: [...(finding[side] ?? []), exampleOf(snippet)] });
    return element("span", { className: "judges" }, judge("More like this", "like"), judge("Less like this", "unlike"));
  }

  /** Opens the snippet's cluster with the snippet at the top, where it can be moved or deleted. */
  #home(snippet) {
    const chip = this.#chip({ id: snippet.cluster_id ?? UNCLUSTERED, label: snippet.cluster_label ?? "Unclustered" }, snippet);
    chip.classList.add("home");
    return chip;
  }

  #button(name, finding) {
    return element("button", { className: "quiet", onclick: () => this.#trail.go({ finding }) }, name);
  }

  #chip(cluster, first) {
    const onclick = () => this.#trail.go({ view: null, selected: cluster.id, q: "", first });
    const chip = element("button", { className: "chip", dir: "auto", onclick }, legible(cluster.label));
    colour(chip, cluster);
    return chip;
  }
}
