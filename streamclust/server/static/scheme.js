// Light or dark: the system's choice until the user makes one.

import { byId, storage } from "./dom.js";

const KEY = "streamclust-theme";

export function offerColourSchemes() {
  const page = document.documentElement.dataset;
  page.theme = storage()?.getItem(KEY) ?? "";
  byId("theme").onclick = () => {
    const dark = page.theme ? page.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    page.theme = dark ? "light" : "dark";
    storage()?.setItem(KEY, page.theme);
  };
}
