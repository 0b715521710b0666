// One snippet in a list, as it was written, with what was looked for marked.

import { element } from "./dom.js";
import { legible, when } from "./format.js";
import { withExcerpt } from "./marking.js";

/** Only web addresses become links. */
function webAddress(url) {
  const address = URL.canParse(url) ? new URL(url) : null;
  return ["http:", "https:"].includes(address?.protocol) ? address : null;
}

/** `fold` starts its last line, and `extras` end it. */
export function snippetItem({ id, ids, title, text, url, time }, pattern, fold, extras) {
  const address = webAddress(url);
  const link = (...content) => element("a", { href: address.href, target: "_blank", rel: "noopener noreferrer" }, ...content);
  const facts = element(
    "small",
    {},
    fold,
    address && link(address.hostname.replace(/^www\./, "")),
    when(time) && element("span", {}, when(time)),
    ...extras,
  );
  const heading = address ? link() : element("span");
  const article = element(
    "article",
    {},
    title && withExcerpt(element("h3", { dir: "auto" }, heading), title, pattern, heading),
    text && withExcerpt(element("p", { dir: "auto" }), text, pattern),
    facts,
  );
  const ariaLabel = `Select ${legible(title || text).slice(0, 60)}`;
  const box = element("input", { type: "checkbox", className: "live-only stream-only", value: JSON.stringify(ids), ariaLabel });
  const item = element("li", {}, box, article);
  item.dataset.id = id;
  return item;
}
