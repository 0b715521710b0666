// The controls that choose a time range, and the digest of it.

import { calendar, finest, iso, lengthOf, localIso, momentOf, roundedUp, spanName } from "./calendar.js";
import { ask, askToChoose } from "./dialogs.js";
import { arrange, byId, element, save, setText } from "./dom.js";
import { reporting } from "./toast.js";

const PRESETS = { "1m": "1 min", "5m": "5 min", "1h": "1 hour", "6h": "6 hours", "1d": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days" };
const OFFERED = 3;
const ROUNDED_TO = 24; // A preset for old data ends on a round time, to about this part of its length.
const DIGESTS = { CSV: "csv", Markdown: "markdown", HTML: "html" };

export class RangeControls {
  #trail;
  #line = null;
  #streaming = false;
  #presets = Object.entries({ "": "All", ...PRESETS }).map(([value, name]) =>
    element("button", { value, title: value && `The latest ${name}`, onclick: () => this.#go(this.#preset(value)) }, name),
  );

  constructor(backend, trail) {
    this.#trail = trail;
    byId("earlier").onclick = () => this.#step(-1);
    byId("later").onclick = () => this.#step(1);
    byId("range").onclick = reporting(() => this.#askForDates());
    byId("digest").onclick = reporting(async () => {
      const span = this.#line.since === null ? "the latest day or week" : spanName(this.#line.since, this.#line.until);
      const explanation = `The largest, new, growing and ended topics of ${span}, against the span before.`;
      const format = await askToChoose("Download a digest", explanation, Object.keys(DIGESTS));
      if (format) save(...(await backend.digest(DIGESTS[format])));
    });
    this.show(null);
  }

  choose(since, until) {
    return this.#go({ since: iso(since), until: iso(until) });
  }

  /** `line` is the timeline. Without one, as when the address has a range that is refused, "All" is still offered. */
  show(line, streaming = false) {
    [this.#line, this.#streaming] = [line, streaming];
    const { since, until } = this.#trail.place;
    const dated = line?.first != null;
    const [all, ...lengths] = this.#presets;
    const useful = dated ? lengths.filter(({ value }) => lengthOf(value) >= finest() && 1.2 * lengthOf(value) <= line.last - line.first) : [];
    const offered = [all, ...lengths.filter((button) => useful.slice(-OFFERED).includes(button) || button.value === since)];
    for (const button of offered) {
      const preset = this.#preset(button.value);
      button.ariaPressed = preset.since === since && preset.until === until;
    }
    arrange(byId("presets"), offered);
    byId("range").hidden = !dated;
    byId("digest").disabled = !dated;
    byId("earlier").hidden = byId("later").hidden = !dated || line.previous === null;
    if (!dated) return;
    setText(byId("range"), spanName(...this.#bounds()));
    byId("earlier").disabled = line.since <= line.first;
    byId("later").disabled = line.until > line.last;
  }

  #go(range) {
    return this.#trail.go({ ...range, view: null, selected: null });
  }

  #bounds() {
    const { since, until, first, last } = this.#line;
    return [since ?? Math.min(first, until ?? first), until ?? last + (calendar.datesOnly ? finest() : 0)];
  }

  /** While snippets are arriving it moves with the clock. Otherwise it ends with the newest one. */
  #preset(value) {
    const [length, last] = [lengthOf(value), this.#line?.last ?? null];
    if (!value || last === null || (this.#streaming && Date.now() / 1000 - last < length)) return { since: value, until: "" };
    const until = roundedUp(last, Math.min(length / ROUNDED_TO, lengthOf("1d")));
    return { since: iso(until - length), until: iso(until) };
  }

  #step(direction) {
    const { since, until } = this.#line;
    return this.choose(...[since, until].map((time) => time + direction * (until - since)));
  }

  async #askForDates() {
    const [start, end] = this.#bounds();
    const [since, until] = [start, this.#line.until ?? end + (calendar.datesOnly ? 0 : 60)].map((time) =>
      element("input", { type: "datetime-local", required: true, max: "4999-12-31T23:59", value: localIso(time) }),
    );
    since.oninput = until.oninput = () => until.setCustomValidity(until.value > since.value ? "" : "Choose a time after the start.");
    since.oninput();
    const fields = [element("label", { className: "field" }, "From", since), element("label", { className: "field" }, "Until, not included", until)];
    const apply = element("button", { className: "primary", value: "apply" }, "Apply");
    if (await ask("Choose a time range", fields, [apply])) await this.choose(momentOf(since.value), momentOf(until.value));
  }
}
