// The sources' health.

import { byId, element } from "./dom.js";
import { brief, counted, legible } from "./format.js";

const TROUBLES = ["failed", "retrying"];
const SHORT_NAME = 16;

let shown = "";

/** Those that have failed, and then those that are retrying. */
export const troubled = (sources) => TROUBLES.flatMap((trouble) => sources.filter(({ state }) => state === trouble));

/** Without the start that it shares with another name, so that what is left tells them apart. */
function shortened(name, sources) {
  const starts = [...name.matchAll(/[/?&=\s]+(?=[^/?&=\s])/g)].map((match) => name.slice(0, match.index + match[0].length));
  const shared = starts.findLast((start) => sources.some((other) => other.name !== name && other.name.startsWith(start)));
  return name.length > SHORT_NAME && shared && !shared.endsWith("//") ? `…${name.slice(shared.length - 1)}` : name;
}

function line({ name, state, snippets, gaps }, sources) {
  const facts = [state, snippets > 0 && brief(snippets), gaps > 0 && counted(gaps, "gap")].filter(Boolean);
  const item = element("li", {}, element("bdi", { title: name }, legible(shortened(name, sources))), element("small", {}, facts.join(" · ")));
  item.dataset.state = state;
  return item;
}

/** Those in trouble come first. */
export function showSources(sources) {
  const ordered = sources.length ? [...new Set([...troubled(sources), ...sources])] : [{ name: "Posts and files", state: "live" }];
  if (shown === (shown = JSON.stringify(ordered))) return;
  byId("sources").replaceChildren(...ordered.map((source) => line(source, sources)));
}
