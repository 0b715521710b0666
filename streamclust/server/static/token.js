// The server's token. It is kept for the tab, and out of the address, which may be shared.

import { byId, setText } from "./dom.js";

const KEY = "streamclust-token";

/** Without site data, a browser refuses the storage, and the token lasts until a reload. */
function stored(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

/** An address may have a token as it is, or percent-encoded. */
function readings(spelled) {
  try {
    return [...new Set([decodeURIComponent(spelled), spelled])];
  } catch {
    return [spelled];
  }
}

export class Token {
  #candidates = [stored((storage) => storage.getItem(KEY))].filter(Boolean);

  constructor() {
    this.#takeFromAddress();
    addEventListener("popstate", () => this.#takeFromAddress());
    byId("unlock").onsubmit = (event) => {
      event.preventDefault();
      this.#offer([byId("token").value.trim()]);
      setText(byId("unlock-note"), "Checking…");
    };
  }

  /** Call `send` with the headers that carry the token. If the server refuses it, ask for another. */
  async authorize(send) {
    const candidates = this.#candidates;
    const [token] = candidates;
    // A header holds bytes, which fetch takes as one character each.
    const bytes = String.fromCharCode(...new TextEncoder().encode(token));
    const reply = await send(token ? { Authorization: `Bearer ${bytes}` } : {});
    const refused = reply.status === 401;
    if (refused && candidates === this.#candidates && candidates.length > 1) this.#offer(candidates.slice(1));
    if (candidates !== this.#candidates) return refused ? this.authorize(send) : reply;
    if (refused) setText(byId("unlock-note"), token ? "That token is wrong. Enter the one that the server was started with." : "This server needs its token.");
    const appears = refused && byId("unlock").hidden;
    byId("unlock").hidden = !refused;
    if (appears) byId("token").focus();
    return reply;
  }

  #offer(candidates) {
    this.#candidates = candidates;
    stored((storage) => storage.setItem(KEY, candidates[0]));
  }

  /** It runs to the end of the address, so that it may have any character. */
  #takeFromAddress() {
    const [, rest, spelled] = location.hash.match(/^(.*?)[#&]token=(.+)$/) ?? [];
    if (!spelled) return;
    this.#offer(readings(spelled));
    history.replaceState(history.state, "", Object.assign(new URL(location.href), { hash: rest }));
  }
}
