// Remembers which cluster took in which, from the server's events. EventSource cannot send a token.

const REMEMBERED = 5000;
const EVENT_DELAY_MS = 500; // A read can miss a cluster before the event about it is sent.
const MERGED = /^event: merged\ndata: ([^\n]*)\n/gm;

export class Merges {
  #heirs = new Map();
  #connect;
  #listening = null;

  constructor(connect) {
    this.#connect = connect;
    // A browser has few connections to one server, so a hidden tab gives up its own.
    document.addEventListener("visibilitychange", () => document.hidden && this.#listening?.abort());
  }

  /** Connect, unless connected. Failures are silent: the next read reports them, and calls this again. */
  async listen() {
    if (this.#listening || document.hidden) return;
    this.#listening = new AbortController();
    await this.#connect(this.#listening.signal)
      .then((reply) => this.#read(reply.body.pipeThrough(new TextDecoderStream()).getReader()))
      .catch(() => {});
    this.#listening = null;
  }

  async heirOf(id) {
    if (!this.#heirs.has(id)) await new Promise((resolve) => setTimeout(resolve, EVENT_DELAY_MS));
    const heir = this.#heirs.get(id) ?? null;
    this.#heirs.delete(id);
    return heir;
  }

  async #read(reader) {
    let unread = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      unread += chunk.value;
      const end = unread.lastIndexOf("\n\n") + 1;
      for (const [, data] of unread.slice(0, end).matchAll(MERGED)) this.#remember(JSON.parse(data));
      unread = unread.slice(end);
    }
  }

  #remember({ cluster_id: id, other }) {
    this.#heirs.set(id, other);
    if (this.#heirs.size > REMEMBERED) this.#heirs.delete(this.#heirs.keys().next().value);
  }
}
