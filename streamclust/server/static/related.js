// The words that go with a search. Each adds itself to it.

import { byId, element, setText } from "./dom.js";
import { legible } from "./format.js";

const SHOWN = 6;

export async function showRelated(server, q) {
  const { words = [], ignored = [] } = q ? await server.read("related", { q, limit: SHOWN }) : {};
  const search = byId("search");
  if (q !== search.value.trim()) return;
  const add = (word) => {
    search.value = `${q} ${word}`;
    search.dispatchEvent(new Event("input"));
    search.focus();
  };
  byId("words").replaceChildren(
    ...words.map(({ word }) => element("button", { className: "chip", dir: "auto", onclick: () => add(word) }, legible(word))),
  );
  setText(byId("ignored"), ignored.length ? `Too common to search for: ${legible(ignored.join(", "))}` : "");
  byId("related").hidden = !q;
}
