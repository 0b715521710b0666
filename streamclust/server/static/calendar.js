// Ranges and the bars of a dated chart, in the browser's time zone. Times are seconds since the epoch.

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const BROWSER_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
const FIELDS = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds"];
const clock = { hour: "numeric", minute: "2-digit" };
const day = { month: "short", day: "numeric" };

/** `field` is the place in FIELDS of what a bar counts off, `steps` how many it may take, and `tick` how an axis names one. */
const UNITS = [
  { name: "second", field: 5, seconds: 1, steps: [1, 2, 5, 15, 30], tick: { ...clock, second: "2-digit" } },
  { name: "minute", field: 4, seconds: 60, steps: [1, 2, 5, 15, 30], tick: clock },
  { name: "hour", field: 3, seconds: 3600, steps: [1, 3, 6, 12], tick: clock },
  { name: "day", field: 2, seconds: 86_400, steps: [1, 7], tick: day },
  { name: "month", field: 1, seconds: 2_629_800, steps: [1, 3], tick: { month: "short", year: "numeric" } },
  { name: "year", field: 0, seconds: 31_557_600, steps: [1, 5, 25, 100, 1000], tick: { year: "numeric" } },
];
const PERIODS = UNITS.flatMap((unit) => unit.steps.map((step) => ({ ...unit, step, length: step * unit.seconds })));

/** Dates without a time are midnight in UTC, which is the day before further west. So they are shown in UTC. */
export const calendar = { datesOnly: false };
export const timeZone = () => (calendar.datesOnly ? "UTC" : BROWSER_ZONE);
export const finest = () => (calendar.datesOnly ? SECONDS.d : SECONDS.s);

const get = (date, field) => date[`get${calendar.datesOnly ? "UTC" : ""}${field}`]();
const set = (date, field, ...values) => date[`set${calendar.datesOnly ? "UTC" : ""}${field}`](...values);
const periods = () => PERIODS.filter(({ length }) => length >= finest());
const dateOf = (seconds) => new Date(seconds * 1000);
const written = (seconds, parts) => dateOf(seconds).toLocaleString(undefined, { ...parts, timeZone: timeZone() });
const isMidnight = (seconds) => set(dateOf(seconds), "Hours", 0, 0, 0, 0) === seconds * 1000;

export const iso = (seconds) => dateOf(seconds).toISOString().replace(".000", "");

/** As a datetime-local input wants it. */
export const localIso = (seconds) => iso(seconds - (calendar.datesOnly ? 0 : 60 * dateOf(seconds).getTimezoneOffset())).slice(0, 16);

/** The seconds in a length such as "6h", or NaN. */
export function lengthOf(text) {
  const [, count, unit] = /^(\d{1,6})([smhdw])$/.exec(text) ?? [];
  return count * SECONDS[unit];
}

/** The time that a date stands for, or a length back from `end`. NaN if it is neither. */
export function momentOf(text, end) {
  if (!/^\d{4}-/.test(text)) return end - lengthOf(text);
  const full = text.includes("T") ? text : `${text}T00:00`; // A date alone would be read in UTC.
  return Date.parse(calendar.datesOnly && /T[\d:.]+$/.test(full) ? `${full}Z` : full) / 1000;
}

function startOf(seconds, { field, step }) {
  const date = dateOf(Math.floor(seconds));
  for (let at = FIELDS.length - 1; at > field; at--) set(date, FIELDS[at], FIELDS[at] === "Date" ? 1 : 0);
  const value = get(date, FIELDS[field]);
  set(date, FIELDS[field], value - ((FIELDS[field] === "Date" ? get(date, "Day") + 6 : value) % step)); // Weeks begin on Monday.
  return date / 1000;
}

/** An hour that clocks repeat has no start of its own, so short periods go by their length. */
function following(start, period) {
  return period.length <= SECONDS.h ? start + period.length : startOf(start + 1.5 * period.length, period);
}

/** The shortest round `period` that covers a span in about `most` bars, and the `edges` of those. */
export function barsFor(start, end, most) {
  const period = periods().find(({ length }) => end - start <= most * length) ?? PERIODS.at(-1);
  const edges = [startOf(start, period)];
  while (edges.at(-1) < end) edges.push(following(edges.at(-1), period));
  return { period, edges };
}

/** The end of the period, at least this long, that holds a time. */
export function roundedUp(seconds, least) {
  const period = periods().find(({ length }) => length >= least);
  return following(startOf(seconds, period), period);
}

export function periodName({ name, step }) {
  return step === 1 ? name : name === "day" ? "week" : `${step} ${name}s`;
}

/** About `most` round times within a span, each as {time, text}. The first names its day or year too. */
export function ticksFor(start, end, most) {
  const { period, edges } = barsFor(start, end, 2 * most);
  const [short, inside] = [period.seconds < SECONDS.d, edges.filter((time) => time >= start && time <= end)];
  const [every, midnight] = [inside.length > most ? 2 : 1, Math.max(inside.findIndex(isMidnight), 0)];
  return inside
    .filter((_, at) => (at - midnight) % every === 0)
    .map((time, at) => {
      const fuller = at ? {} : short ? day : { year: "numeric" };
      return { time, text: written(time, short && isMidnight(time) ? day : { ...period.tick, ...fuller }) };
    });
}

/** Whole days are named by their dates, the last included. */
export function spanName(since, until) {
  const whole = isMidnight(since) && isMidnight(until);
  const seconds = since % 60 || until % 60 ? until - since < SECONDS.h : false;
  const recent = dateOf(since).getFullYear() === new Date().getFullYear();
  const parts = { ...((whole || !recent) && { year: "numeric" }), ...day, ...(!whole && clock), ...(seconds && { second: "2-digit" }) };
  return new Intl.DateTimeFormat(undefined, { ...parts, timeZone: timeZone() }).formatRange(dateOf(since), dateOf(until - whole));
}
