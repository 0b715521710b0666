// The part of a place that is written in the page's address, after the # that a browser sends to no one.

const TEXTS = ["q", "kind", "since", "until"];
const IDS = { cluster: "selected", theme: "theme" };

export function placeInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const id = (name) => (/^\d{1,15}$/.test(given.get(name)) ? Number(given.get(name)) : null);
  return Object.fromEntries([
    ...TEXTS.map((name) => [name, given.get(name)?.trim() ?? ""]),
    ...Object.entries(IDS).map(([name, field]) => [field, id(name)]),
  ]);
}

/** The clusters of a gathered view exist only in this page, so they are left out. */
export function addressOf(place) {
  const ids = place.view ? [] : Object.entries(IDS).map(([name, field]) => [name, place[field]]);
  const given = [...TEXTS.map((name) => [name, place[name] || null]), ...ids].filter(([, value]) => value !== null);
  return Object.assign(new URL(location.href), { hash: String(new URLSearchParams(given)) }).href;
}
