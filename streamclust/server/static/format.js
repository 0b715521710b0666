// Numbers, times and users' text as they are shown.

const DIRECTION_OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;
const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const moments = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const number = (value) => whole.format(value);
export const brief = (value) => rounded.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const signed = (value) => `${value < 0 ? "−" : value > 0 ? "+" : ""}${brief(Math.abs(value))}`;

/** Only none is 0%, and only all is 100%. */
export const percent = (share) => `${share > 0 && share < 0.005 ? "<1" : share < 1 && share >= 0.995 ? ">99" : Math.round(100 * share)}%`;

/** From `previous` to `count`: as a percentage, unless that would be huge or endless. */
export function change(count, previous) {
  if (!previous) return signed(count);
  return count < 10 * previous ? `${signed(Math.round((100 * (count - previous)) / previous))}%` : `×${brief(Math.round(count / previous))}`;
}

/** Without the controls that make text read in another order than it was written. */
export const legible = (text) => (text ?? "").replace(DIRECTION_OVERRIDES, "");

export function duration(milliseconds) {
  if (milliseconds == null) return "–";
  return milliseconds < 1000 ? `${Number(milliseconds.toPrecision(2))} ms` : `${brief(milliseconds / 1000)} s`;
}

/** A date without a time is read as midnight in UTC. */
export const isDate = (seconds) => seconds % 86_400 === 0;

/** A time or a span, given in seconds since the epoch. Empty if it is unknown. */
export function when(first, last = first) {
  const [start, end] = [first, last].map((seconds) => new Date((seconds ?? NaN) * 1000));
  if (Number.isNaN(end - start)) return "";
  if (isDate(first) && isDate(last)) return days.formatRange(start, end);
  return (start.getFullYear() === new Date().getFullYear() ? moments : dates).formatRange(start, end);
}
