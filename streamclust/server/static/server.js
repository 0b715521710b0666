// The page's calls to the HTTP API.

import { Merges } from "./merges.js";
import { Token } from "./token.js";

const READ_TIMEOUT_MS = 20_000;

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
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

  cluster(id, parameters) {
    return this.read(`clusters/${id}`, parameters);
  }

  /** Without a time limit, since the first use waits for a process to start. */
  async subtopics(id) {
    return (await this.#request(`clusters/${id}/subtopics`)).json();
  }

  /** Resolves to the id of the cluster that results. */
  async edit(id, action, body = {}) {
    return (await this.ask(`clusters/${id}/${action}`, body)).cluster_id;
  }

  async upload(file) {
    const headers = { "Content-Type": "application/octet-stream" };
    return (await this.#request(`files?name=${encodeURIComponent(file.name)}`, { method: "POST", headers, body: file })).json();
  }

  async download(query) {
    return (await this.#request(`export?${query}`)).blob();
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
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const given = { ...this.range, ...Object.fromEntries(address.searchParams) };
    if (given.since || given.until) given.timezone ??= timeZone;
    address.search = new URLSearchParams(Object.entries(given).filter(([, value]) => value !== ""));
    return address;
  }

  async #request(path, options = {}) {
    const send = (headers) => fetch(this.#address(path), { ...options, headers: { ...options.headers, ...headers }, cache: "no-store" });
    const reply = await this.#token.authorize(send).catch(() => {
      throw new Error("The server does not answer. Check that streamclust serve is running.");
    });
    if (reply.ok) return reply;
    const body = await reply.json().catch(() => ({}));
    throw new Refusal(reply.status, body.error ?? `The server answered with status ${reply.status}.`);
  }
}
