// A list of snippets that is fixed when it is shown. It holds the ids of the rest, so arrivals shift nothing.

import { element, setText } from "./dom.js";
import { legible, number } from "./format.js";
import { phrasePattern } from "./marking.js";
import { working } from "./progress.js";
import { snippetItem } from "./snippet.js";
import { reporting } from "./toast.js";

export const PAGE = 40;
const ENDING = 3;

export class SnippetList {
  #list;
  #more;
  #backend;
  #listing = null;

  /** `list` is the element to fill, and `more` the button that adds a page. */
  constructor(list, more, backend) {
    this.#list = list;
    this.#more = more;
    this.#backend = backend;
    more.onclick = reporting(() => this.#extend());
  }

  /**
   * Start with a `page`, whose `rest` lists the ids of each further snippet and its copies.
   * In `manner`, `q` is the search, `phrases` are marked if it marks nothing, and `extras` makes what goes with a snippet.
   * `further` gets the next page where that is not a matter of ids, and `fold: false` keeps copies apart.
   */
  show(page, manner) {
    this.#listing = { rest: page.rest ?? [], manner, shown: new Set() };
    this.#list.replaceChildren();
    this.#append(page);
  }

  async #extend() {
    const listing = this.#listing;
    const { rest, manner } = listing;
    const { q = "", fold = true, further } = manner;
    const page = await working("Reading…", further ? further() : this.#backend.lookup(rest.slice(0, PAGE).flat(), { q, fold }));
    if (listing !== this.#listing || rest !== listing.rest) return;
    listing.rest = rest.slice(PAGE);
    this.#append(page);
    // Those that have left the window are skipped.
    if (!page.snippets.length && listing.rest.length) await this.#extend();
  }

  #append({ snippets, marks = [], hasMore }) {
    const { rest, manner, shown } = this.#listing;
    const pattern = marks.length ? phrasePattern(marks) : phrasePattern(manner.phrases ?? [], ENDING);
    for (const snippet of snippets) {
      if (snippet.ids.some((id) => shown.has(id))) continue;
      for (const id of snippet.ids) shown.add(id);
      this.#list.append(snippetItem(snippet, pattern, snippet.copies > 1 && this.#foldButton(snippet), manner.extras(snippet)));
    }
    setText(this.#more, rest.length ? `Show more snippets (${number(rest.length)})` : "Show more snippets");
    this.#more.hidden = !rest.length && !hasMore;
  }

  /** While a fold is open, each copy has its own tick. */
  #foldButton({ id, ids, copies, domains }) {
    const manner = { ...this.#listing.manner, fold: false, further: null };
    const [list, more] = [element("ol"), element("button", { className: "more", hidden: true })];
    const fold = element("div", { className: "fold" }, list, more);
    const toggle = async () => {
      const [box, article] = button.closest("li").children;
      const opens = !fold.isConnected;
      button.ariaExpanded = opens;
      Object.assign(box, { value: JSON.stringify(opens ? [id] : ids), checked: false });
      if (opens) article.append(fold);
      else fold.remove();
      const copyList = new SnippetList(list, more, this.#backend);
      copyList.show({ snippets: [], rest: ids.slice(1).map((each) => [each]) }, manner);
      box.dispatchEvent(new Event("change", { bubbles: true }));
      if (opens) await copyList.#extend();
    };
    const looks = { className: "copies", title: legible(domains.join(", ")), ariaExpanded: false };
    const button = element("button", { ...looks, onclick: reporting(toggle) }, `${number(copies)} copies`);
    return button;
  }
}
