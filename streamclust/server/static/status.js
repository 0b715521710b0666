// What the page says about its connection, and in place of an empty map.

import { byId, setText } from "./dom.js";
import { counted } from "./format.js";

const STATES = { live: "Live", paused: "Paused", disconnected: "Disconnected", locked: "Locked", snapshot: "Snapshot" };

export function showState(state) {
  byId("status").dataset.state = state;
  setText(byId("status"), STATES[state]);
  byId("problem").hidden = state !== "disconnected";
}

export function showProblem(error) {
  setText(byId("problem"), `${error.message} The page keeps trying.`);
  showState(error.status === 401 ? "locked" : "disconnected");
}

function emptiness({ counts }, { q, kind }, live) {
  if (q && live) return ["No cluster matches", "Try other words, or “Best matches” for snippets that are in no cluster."];
  if (q) return ["Nothing matches", "No label or clustered snippet has these words. Try fewer."];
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
