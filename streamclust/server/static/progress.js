// The sign that something is under way.

import { byId, element } from "./dom.js";
import { legible } from "./format.js";

const UNNOTICED_MS = 300;

/** Show a message for as long as `work` lasts, unless it is quick. Settles as the work does. */
export async function working(message, work) {
  const sign = element("p", { className: "working" }, legible(message));
  const timer = setTimeout(() => byId("toasts").append(sign), UNNOTICED_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    sign.remove();
  }
}
