// The buttons that correct a cluster or its ticked snippets.

import { askForCluster, askForLabel, askToChoose } from "./dialogs.js";
import { byId } from "./dom.js";
import { counted } from "./format.js";
import { reporting, toast } from "./toast.js";

/** By button. Each resolves to what was done and the cluster to show next, or to nothing if it was called off. */
const EDITS = {
  async rename(server, cluster) {
    const label = await askForLabel(cluster.label);
    return label && ["Renamed.", await server.edit(cluster.id, "rename", { label })];
  },
  async merge(server, { id, label }) {
    const other = await askForCluster(`Merge “${label}” with`, server, id);
    return other && ["Merged.", await server.edit(id, "merge", { other })];
  },
  async bisect(server, { id }) {
    const explanation = "It is divided by likeness. To choose the parts yourself, select snippets first.";
    if (!(await askToChoose("Split this cluster in two?", explanation, ["Split"]))) return null;
    await server.edit(id, "split");
    return ["Split in two.", id];
  },
  async mute(server, { id, muted }) {
    await server.edit(id, muted ? "unmute" : "mute");
    return muted ? ["Unmuted.", id] : ["Muted. Choose “Muted” above the ranking to find it.", null];
  },
  async move(server, { id }, snippets) {
    const target = await askForCluster(`Move ${counted(snippets.length, "snippet")} to`, server, id);
    if (!target) return null;
    await server.edit(target, "move", { snippets });
    return [`Moved ${counted(snippets.length, "snippet")}.`, id];
  },
  async split(server, { id }, snippets) {
    await server.edit(id, "split", { snippets });
    return [`Split off ${counted(snippets.length, "snippet")}.`, id];
  },
  async delete(server, { id }, snippets) {
    const amount = counted(snippets.length, "snippet");
    if (!(await askToChoose(`Delete ${amount}?`, "This cannot be undone.", ["Delete"]))) return null;
    await server.ask("delete", { snippets });
    return [`Deleted ${amount}.`, id];
  },
};

export function offerEdits(server, detail, showResult) {
  for (const [name, edit] of Object.entries(EDITS)) {
    byId(name).onclick = reporting(async () => {
      const done = await edit(server, detail.cluster, detail.ticked);
      if (!done) return;
      const [message, id] = done;
      toast(message);
      await showResult(id);
    });
  }
}
