// What the page says about its connection, and in place of an empty map.

import { byId, element, setText } from "./dom.js";
import { counted, legible } from "./format.js";
import { troubled } from "./sources.js";

const STATES = { live: "Live", paused: "Paused", disconnected: "Disconnected", locked: "Locked", snapshot: "Snapshot" };

/** A source in trouble shows whether or not the page is paused. */
export function showState(state, sources = []) {
  const troubles = troubled(sources);
  const worst = troubles.filter((source) => source.state === troubles[0].state);
  const trouble = worst.length ? ` · ${counted(worst.length, "source")} ${worst[0].state}` : "";
  byId("status").dataset.state = worst[0]?.state ?? state;
  setText(byId("status"), STATES[state] + trouble);
  byId("problem").hidden = state !== "disconnected";

  const lines = troubles.map(({ name, state, detail }) => legible(`${name} ${state === "failed" ? "has failed" : "is retrying"}. ${detail}`));
  if (lines.join("") !== byId("troubles").textContent) byId("troubles").replaceChildren(...lines.map((line) => element("li", {}, line)));
}

export function showProblem(error) {
  setText(byId("problem"), `${error.message} The page keeps trying.`);
  showState(error.status === 401 ? "locked" : "disconnected");
}

function emptiness({ counts, range }, { q, kind, theme, view }, live) {
  if (view) return ["These snippets have left the window", "Press “Back” to return to the stream."];
  if (range && !range.clustered) return ["No cluster in this time range", `It has ${counted(range.snippets, "snippet")}. Choose another, or “All”.`];
  if (theme !== null && !q && !kind) return ["Nothing in this theme", "Its clusters have ended, or lie outside the time range. Press “All themes”."];
  if (q) return ["No cluster matches", "Try other words, or look in “Unclustered”, below the ranking."];
  if (kind) return [`Nothing is ${kind}`, "Choose “All clusters” above the ranking to see the others."];
  if (counts.read || !live) {
    return ["No clusters to show", `${counted(counts.read, "snippet")} read. A cluster appears when two share a topic.`];
  }
  const command = `curl ${new URL("api/snippets", location.href)} \\\n  --json '{"text": "Jaguars hunt at night"}'`;
  return ["Waiting for snippets", "Drop a CSV, Excel, JSON or text file on this page, or post a snippet:", command];
}

export function showEmptiness(report, filter, live) {
  byId("empty").hidden = report.clusters.length > 0;
  if (report.clusters.length) return;
  const [title, hint, command = ""] = emptiness(report, filter, live);
  setText(byId("empty-title"), title);
  setText(byId("empty-hint"), hint);
  setText(byId("empty-command"), command);
  byId("empty-command").hidden = !command;
}
