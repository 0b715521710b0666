// Finding words in users' text, and showing it with them marked.

import { element } from "./dom.js";
import { legible } from "./format.js";

const EXCERPT = 420;
const LEAD_IN = 90;
const SPACED = String.raw`[\p{Nd}\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{sc=Arabic}\p{sc=Hebrew}]`;
// Anywhere but between two letters of a script that parts its words by spaces.
const EDGE = `(?!(?<=${SPACED})${SPACED})`;
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches each phrase from the start of a word to the end of one, which may have up to `ending` more letters. */
export function phrasePattern(phrases, ending = 0) {
  const wordings = phrases
    .filter((phrase) => phrase.trim())
    .sort((a, b) => b.length - a.length)
    .map((phrase) => phrase.trim().split(/\s+/).map(escaped).join(String.raw`[\s\-]+`));
  return new RegExp(`(${EDGE}(?:${wordings.join("|") || "(?!)"})${SPACED}{0,${ending}}${EDGE})`, "iu");
}

const marked = (text, pattern) => text.split(pattern).map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));

/** Fill `target` with a text. Of a long one it shows the part round the first match, and offers the whole. */
export function withExcerpt(target, written, pattern, holder = target) {
  const text = legible(written).trim();
  if (text.length <= EXCERPT + LEAD_IN) {
    holder.append(...marked(text, pattern));
    return target;
  }
  const at = text.search(pattern);
  const lead = at < EXCERPT - LEAD_IN ? 0 : at - LEAD_IN;
  const start = lead && lead + text.slice(lead, at).search(/\s/) + 1;
  const cut = text.slice(start, start + EXCERPT);
  const part = cut.replace(/\s+\S{0,20}$/, "").toWellFormed();
  const excerpt = start + EXCERPT < text.length ? `${part}…` : cut;
  const toggle = element("button", { className: "quiet", onclick: () => show(toggle.ariaExpanded !== "true") });
  const show = (whole) => {
    holder.replaceChildren(...marked(whole ? text : `${start ? "…" : ""}${excerpt}`, pattern));
    Object.assign(toggle, { textContent: whole ? "Show less" : "Show all", ariaExpanded: whole });
    target.append(toggle);
  };
  show(false);
  return target;
}
