// Short messages about what the user just did.

import { byId, element } from "./dom.js";
import { legible } from "./format.js";

const SHOWN_MS = { note: 5000, offer: 10_000, error: 15_000 };

/** Returns the message's element, which a caller may remove early. An `offer` is a button's `label` and `onclick`. */
export function toast(message, kind = "note", offer = null) {
  const button = offer && element("button", { onclick: offer.onclick }, offer.label);
  const shown = element("p", { className: kind, onclick: () => shown.remove() }, legible(message), button);
  byId("toasts").append(shown);
  setTimeout(() => shown.remove(), SHOWN_MS[offer ? "offer" : kind]);
  return shown;
}

/** Wrap an action so that its failure is shown to the user. */
export function reporting(action) {
  return (...values) => action(...values).catch((error) => toast(error.message, "error"));
}
