// One snippet in a list, as it was written, with what was looked for marked.

import { element } from "./dom.js";
import { legible, when } from "./format.js";
import { withExcerpt } from "./marking.js";

/** Only web addresses become links. */
function webAddress(url) {
  const address = URL.canParse(url) ? new URL(url) : null;
  return ["http:", "https:"].includes(address?.protocol) ? address : null;
}

/** The text, and for one that is laid out in HTML, the button that switches between its words and its markup. */
function body(text, readable, pattern) {
  const paragraph = (shown) => withExcerpt(element("p", { dir: "auto" }), shown, pattern);
  if (!readable) return [text && paragraph(text)];
  let shown = paragraph(readable);
  const onclick = () => {
    const original = button.textContent === "Show markup";
    button.textContent = original ? "Hide markup" : "Show markup";
    shown.replaceWith((shown = paragraph(original ? text : readable)));
  };
  const button = element("button", { className: "markup", onclick }, "Show markup");
  return [shown, button];
}

/** `fold` starts its last line, and `extras` end it. */
export function snippetItem({ id, ids, title, text, readable, url, time }, pattern, fold, extras) {
  const address = webAddress(url);
  const link = (...content) => element("a", { href: address.href, target: "_blank", rel: "noopener noreferrer" }, ...content);
  const [paragraph, markupButton] = body(text, readable, pattern);
  const facts = element(
    "small",
    {},
    fold,
    markupButton,
    address && link(address.hostname.replace(/^www\./, "")),
    when(time) && element("span", {}, when(time)),
    ...extras,
  );
  const heading = address ? link() : element("span");
  const article = element(
    "article",
    {},
    title && withExcerpt(element("h3", { dir: "auto" }, heading), title, pattern, heading),
    paragraph,
    facts,
  );
  const ariaLabel = `Select ${legible(title || readable || text).slice(0, 60)}`;
  const box = element("input", { type: "checkbox", className: "live-only stream-only", value: JSON.stringify(ids), ariaLabel });
  const item = element("li", {}, box, article);
  item.dataset.id = id;
  return item;
}
