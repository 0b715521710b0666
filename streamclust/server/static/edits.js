// The buttons that correct a cluster or its ticked snippets, and take corrections back.

import { askForCluster, askForLabel, askToDo } from "./dialogs.js";
import { byId, setText } from "./dom.js";
import { counted } from "./format.js";
import { reporting, toast } from "./toast.js";

const sentences = (...all) => all.filter(Boolean).join(" ");
const gone = (asked, done) => done.length < asked.length && `${counted(asked.length - done.length, "other")} had already gone.`;

/** Ticked snippets may expire at any moment, and that must not hold up the rest. */
const regroup = (server, id, action, body) => server.ask(`clusters/${id}/${action}?skip_gone=true`, body);

/** One snippet is no cluster. The list of the unclustered, whose id is 0, always stays. */
const outlasts = ({ id, size }, taken) => !id || size - taken.length > 1;

async function split(server, id, asked) {
  const { cluster_id: part, snippets, size_before: size } = await regroup(server, id, "split", asked.length ? { snippets: asked } : {});
  const rest = size - snippets.length;
  if (size === 2) return ["Both snippets are now unclustered.", null];
  const lone = (snippets.length === 1 && "It is now unclustered.") || (rest === 1 && "The one that was left is now unclustered.");
  const message = sentences(`Split off ${counted(snippets.length, "snippet")}.`, lone, gone(asked, snippets));
  return [message, rest > 1 && rest < snippets.length ? part : id];
}

/** By button. Each resolves to what was done and the cluster to show next, or to nothing if it was called off. */
const EDITS = {
  rename: (server, { id, label }) =>
    askForLabel(label, async (label) => [label ? "Renamed." : "It has its automatic label again.", await server.edit(id, "rename", { label })]),
  merge: (server, { id, label, muted }) =>
    askForCluster(`Merge “${label}” with`, server, id, async (other) => {
      const unmuted = Boolean(muted) !== other.muted && "Only one of the two was muted, so the result is not.";
      return [sentences(`Merged with “${other.label}”.`, unmuted), await server.edit(id, "merge", { other: other.id })];
    }),
  bisect: (server, { id }) =>
    askToDo("Split this cluster in two?", "It is divided by likeness. To choose the parts yourself, select snippets first.", "Split", () =>
      split(server, id, []),
    ),
  async mute(server, { id, muted }) {
    await server.edit(id, muted ? "unmute" : "mute");
    return muted ? ["Unmuted.", id] : ["Muted. Choose “Muted” above the ranking to find it.", null];
  },
  move: (server, cluster, asked) =>
    askForCluster(`Move ${counted(asked.length, "snippet")} to`, server, cluster.id, async ({ id, label, muted }) => {
      const { snippets } = await regroup(server, id, "move", { snippets: asked });
      const moved = `Moved ${counted(snippets.length, "snippet")} to “${label}”${muted ? ", which is muted" : ""}.`;
      return [sentences(moved, gone(asked, snippets)), outlasts(cluster, snippets) ? cluster.id : id];
    }),
  split: (server, { id }, asked) => split(server, id, asked),
  delete: (server, cluster, asked) =>
    askToDo(`Delete ${counted(asked.length, "snippet")}?`, "This cannot be undone.", "Delete", async () => {
      const { deleted } = await server.ask("delete?skip_gone=true", { snippets: asked });
      return [sentences(`Deleted ${counted(deleted.length, "snippet")}.`, gone(asked, deleted)), outlasts(cluster, deleted) ? cluster.id : null];
    }),
};

export function offerEdits(server, detail, showResult) {
  let notice = null;
  let working = false;

  /** A second click while one is at work would make, or take back, a second edit. */
  const alone = (action) =>
    reporting(async () => {
      if (working) return;
      working = true;
      await action().finally(() => (working = false));
    });

  /** Offer what the algorithm can do. Resolves to what takes back the latest edit, if anything can. */
  async function offer() {
    // A server that does not answer is reported by the page's next read.
    const edits = await server.read("edits", {}).catch(() => null);
    if (!edits) return null;
    for (const name in EDITS) byId(name).classList.toggle("impossible", !edits.possible.includes(name === "bisect" ? "split" : name));
    const [latest] = edits.undoable;
    byId("undo-edit").hidden = !latest;
    if (!latest) return null;
    setText(byId("undo-edit"), `Undo ${latest.action}`);
    return (byId("undo-edit").onclick = alone(() => undo(latest)));
  }

  async function undo({ number, action }) {
    const { cluster_id: id } = await server.ask(`undo?number=${number}`, {}).finally(offer);
    tell(`The ${action} was undone.`, id);
  }

  function tell(message, id, onUndo) {
    notice?.remove();
    notice = toast(message, "note", onUndo && { label: "Undo", onclick: onUndo });
    reporting(showResult)(id);
  }

  for (const [name, edit] of Object.entries(EDITS)) {
    byId(name).onclick = alone(async () => {
      const done = await edit(server, detail.cluster, detail.ticked);
      if (done) tell(...done, name === "delete" ? null : await offer());
    });
  }
  addEventListener("focus", offer);
  offer();
}
