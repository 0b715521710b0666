// The page's calls to the HTTP API.

import { timeZone } from "./calendar.js";
import { Merges } from "./merges.js";
import { Token } from "./token.js";
import { asCluster, UNCLUSTERED } from "./unclustered.js";

const READ_TIMEOUT_MS = 20_000;

class Refusal extends Error {
  /** `fields` are those of an upload that needs its columns chosen. */
  constructor(status, { error = `The server answered with status ${status}.`, fields }) {
    super(error);
    Object.assign(this, { status, fields });
  }
}

export class Server {
  live = true;
  /** The time range, which goes with every request that does not name its own. */
  range = { since: "", until: "" };
  #token = new Token();
  #merges = new Merges((signal) => this.#request("events", { signal }));

  async clusters(parameters) {
    const report = await this.read("clusters", { ...parameters, members: false });
    this.#merges.listen();
    return report;
  }

  async cluster(id, parameters) {
    if (id === UNCLUSTERED) return asCluster(await this.read("snippets", { ...parameters, unclustered: true }));
    return this.read(`clusters/${id}`, parameters);
  }

  /** A page of those of these snippets that are still in the window. */
  lookup(snippets, parameters) {
    return this.ask(`lookup?${new URLSearchParams(parameters)}`, { snippets });
  }

  /** Without a time limit, since the first use waits for a process to start. */
  async subtopics(id) {
    return (await this.#request(`clusters/${id}/subtopics`)).json();
  }

  /** Resolves to the id of the cluster that results. */
  async edit(id, action, body = {}) {
    return (await this.ask(`clusters/${id}/${action}`, body)).cluster_id;
  }

  async upload(file, columns) {
    const headers = { "Content-Type": "application/octet-stream" };
    return (await this.#request(`files?${new URLSearchParams({ name: file.name, ...columns })}`, { method: "POST", headers, body: file })).json();
  }

  async download(query) {
    return (await this.#request(`export?${query}`)).blob();
  }

  /** Resolves to the file and its name. */
  async digest(format) {
    const reply = await this.#request(`digest?${new URLSearchParams({ format, timezone: timeZone(), bom: true })}`);
    return [await reply.blob(), reply.headers.get("Content-Disposition").split('"')[1]];
  }

  /** The id of the cluster that this one was merged into, or null. */
  heirOf(id) {
    return this.#merges.heirOf(id);
  }

  async ask(path, body) {
    const headers = { "Content-Type": "application/json" };
    return (await this.#request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  }

  async read(path, parameters) {
    const signal = AbortSignal.timeout(READ_TIMEOUT_MS);
    return (await this.#request(`${path}?${new URLSearchParams(parameters)}`, { signal })).json();
  }

  #address(path) {
    const address = new URL(`api/${path}`, location.href);
    const given = { ...this.range, ...Object.fromEntries(address.searchParams) };
    if (given.since || given.until) given.timezone ??= timeZone();
    address.search = new URLSearchParams(Object.entries(given).filter(([, value]) => value !== ""));
    return address;
  }

  async #request(path, options = {}) {
    const send = (headers) => fetch(this.#address(path), { ...options, headers: { ...options.headers, ...headers }, cache: "no-store" });
    const reply = await this.#token.authorize(send).catch(() => {
      throw new Error("The server does not answer. Check that streamclust serve is running.");
    });
    if (reply.ok) return reply;
    throw new Refusal(reply.status, await reply.json().catch(() => ({})));
  }
}
