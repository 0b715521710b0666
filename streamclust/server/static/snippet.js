// One snippet in a cluster's list, with its phrases marked.

import { element } from "./dom.js";
import { legible, when } from "./format.js";

const SHOWN_CHARACTERS = 1200;
const SPACED_LETTER = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]`;
const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** Matches the query's words anywhere, and each phrase from the start of a word, with or without an ending. */
export function phrasePattern(phrases, query) {
  const wordings = phrases
    .filter((phrase) => phrase.trim())
    .sort((a, b) => b.length - a.length)
    .map((phrase) => phrase.trim().split(/\s+/).map(escaped).join(String.raw`[\s\-]+`))
    .map((words) => `(?<!${SPACED_LETTER})${words}${SPACED_LETTER}{0,3}(?!${SPACED_LETTER})`);
  return new RegExp(`(${[...query.split(/\s+/).map(escaped), ...wordings].filter(Boolean).join("|") || "(?!)"})`, "iu");
}

function marked(text, pattern) {
  const shown = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return legible(shown).split(pattern).map((piece, index) => (index % 2 ? element("mark", {}, piece) : piece));
}

/** Only web addresses become links. */
function webAddress(url) {
  const address = URL.canParse(url) ? new URL(url) : null;
  return ["http:", "https:"].includes(address?.protocol) ? address : null;
}

/** `buttons` go at the end of its last line. */
export function snippetItem({ ids, title, text, url, time, copies, domains }, pattern, buttons) {
  const address = webAddress(url);
  const linked = (...content) =>
    address ? [element("a", { href: address.href, target: "_blank", rel: "noopener noreferrer" }, ...content)] : content;
  const facts = element(
    "small",
    {},
    ...(address ? linked(address.hostname.replace(/^www\./, "")) : []),
    when(time) && element("span", {}, when(time)),
    copies > 1 && element("span", { className: "copies", title: legible(domains.join(", ")) }, `${copies} copies`),
    buttons.length > 0 && element("span", { className: "judges" }, ...buttons),
  );
  const article = element(
    "article",
    {},
    title && element("h3", { dir: "auto" }, ...linked(...marked(title, pattern))),
    text && element("p", { dir: "auto" }, ...marked(text, pattern)),
    facts,
  );
  const ariaLabel = `Select ${legible(title || text).slice(0, 60)}`;
  const box = element("input", { type: "checkbox", className: "live-only stream-only", value: JSON.stringify(ids), ariaLabel });
  return element("li", {}, box, article);
}
