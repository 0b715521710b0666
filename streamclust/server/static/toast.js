// Short messages about what the user just did.

import { byId, element } from "./dom.js";
import { legible } from "./format.js";

const SHOWN_MS = { note: 5000, error: 15_000 };

/** Returns the message's element, which a caller may remove early. */
export function toast(message, kind = "note") {
  const shown = element("p", { className: kind, onclick: () => shown.remove() }, legible(message));
  byId("toasts").append(shown);
  setTimeout(() => shown.remove(), SHOWN_MS[kind]);
  return shown;
}

/** Wrap an action so that its failure is shown to the user. */
export function reporting(action) {
  return (...values) => action(...values).catch((error) => toast(error.message, "error"));
}
