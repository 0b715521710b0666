// Light or dark: the system's choice until the user makes one.

import { byId } from "./dom.js";

const KEY = "streamclust-theme";

/** Null where the browser forbids storage, as in a mail program's preview. */
export function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export function offerThemes() {
  const page = document.documentElement.dataset;
  page.theme = storage()?.getItem(KEY) ?? "";
  byId("theme").onclick = () => {
    const dark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    page.theme = dark ? "light" : "dark";
    storage()?.setItem(KEY, page.theme);
  };
}
