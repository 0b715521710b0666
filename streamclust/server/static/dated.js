// The data inside an exported file, cut by time and theme as the server would.

import { sum } from "./arithmetic.js";
import { momentOf } from "./calendar.js";
import { isDate } from "./format.js";

const CHARTED = 6;

const bySize = (a, b) => b.size - a.size;

export class Dated {
  #whole;
  #snippets;

  /** `snippets` are those of the report, by id. */
  constructor(report, snippets) {
    [this.#whole, this.#snippets] = [report, snippets];
  }

  /** The report with only the snippets of a range, which leaves some clusters empty. */
  within(range) {
    const { since, until } = this.#bounds(range);
    if ((since ?? until) === null) return this.#whole;
    const keep = (ids) => this.#between(ids, since, until);
    const times = this.#sortedTimes(keep([...this.#snippets.keys()]));
    const clusters = this.#whole.clusters.map((cluster) => this.#narrowed(cluster, keep(cluster.members), times[0], times.at(-1)));
    const counts = { snippets: times.length, clustered: new Set(clusters.flatMap(({ members }) => members)).size };
    return { ...this.#whole, clusters: clusters.sort(bySize), unclustered: keep(this.#whole.unclustered), range: counts };
  }

  /** A test of whether a cluster is in the theme that has this id or cluster. Without an id, all are. */
  inTheme(id) {
    const ids = new Set(this.#whole.themes.find((theme) => theme.id === id || theme.clusters.includes(id))?.clusters);
    return (cluster) => !Number.isInteger(id) || ids.has(cluster.id);
  }

  themes(range, { leading }) {
    const { clusters } = this.within(range);
    const themes = this.#whole.themes.map((theme) => {
      const own = clusters.filter(this.inTheme(theme.id)).filter(({ size }) => size).sort(bySize);
      const size = new Set(own.flatMap(({ members }) => members)).size;
      return { ...theme, size, clusters: own.map(({ id }) => id), leading: own.slice(0, leading) };
    });
    return { themes: themes.filter(({ size }) => size) };
  }

  timeline(range, { edges, clusters }) {
    const { since, until } = this.#bounds(range);
    const [cuts, among] = [edges, clusters].map((list) => list?.split(",").map(Number));
    const counted = (ids) => ({
      count: this.#between(ids, since, until).length,
      previous: since === null ? null : this.#between(ids, 2 * since - until, since).length,
    });
    const series = (ids) => {
      const counts = cuts.map(() => 0);
      for (const id of this.#between(ids, cuts[0], cuts.at(-1))) counts[cuts.findLastIndex((cut) => cut <= this.#time(id))]++;
      return counts.slice(0, -1);
    };
    const topics = this.#whole.clusters
      .filter(({ id }) => among?.includes(id) ?? true)
      .map(({ id, label, members }) => ({ id, label, members, ...counted(members) }))
      .filter(({ count }) => count)
      .sort((a, b) => b.count - a.count || a.id - b.id);
    for (const topic of topics.slice(0, CHARTED)) topic.series = series(topic.members);
    const [all, [first, last]] = [[...this.#snippets.keys()], this.#whole.extent];
    const undated = sum(all.map((id) => this.#time(id) === null));
    return { since, until, first, last, ...counted(all), series: series(all), topics, undated, dates_only: first !== null && all.every((id) => isDate(this.#time(id))) };
  }

  alerts(_, { after = 0, limit }) {
    const { alerts } = this.#whole;
    return { alerts: alerts.filter(({ id }) => id > after).slice(0, limit), last_id: alerts.at(-1)?.id ?? 0 };
  }

  /** A length counts back from the newest snippet. */
  #bounds({ since, until }) {
    const end = Math.floor(this.#whole.extent[1]) + 1;
    const [start, stop] = [since, until].map((text) => (text ? momentOf(text, end) : null));
    if (Number.isNaN(start + stop) || (since && until && start >= stop)) {
      throw new Error("The address has no valid time range. Use dates such as 2026-03-01, the earlier one as since.");
    }
    return { since: start, until: stop ?? (start === null ? null : Math.max(end, start + 1)) };
  }

  #time(id) {
    return this.#snippets.get(id).time;
  }

  #between(ids, since, until) {
    return ids.filter((id) => this.#time(id) !== null && this.#time(id) >= (since ?? -Infinity) && this.#time(id) < (until ?? Infinity));
  }

  #sortedTimes(ids) {
    return ids.map((id) => this.#time(id)).sort((a, b) => a - b);
  }

  /** Its `activity` runs from `first` to `last`. */
  #narrowed(cluster, members, first, last) {
    const times = this.#sortedTimes(members);
    const activity = cluster.activity.map(() => 0);
    const bar = (time) => Math.floor((activity.length * (time - first)) / (last - first || 1));
    for (const time of times) activity[Math.max(0, Math.min(bar(time), activity.length - 1))]++;
    const { title, text } = this.#snippets.get(members[0]) ?? {};
    const seen = { first_seen: times[0], last_seen: times.at(-1), activity, trend: null };
    return { ...cluster, ...seen, members, size: members.length, score: members.length, sample: members.length < cluster.size ? title || text : cluster.sample };
  }
}
