// Starts the page, on a server or on the data inside an exported file, and connects its controls.

import { Dashboard } from "./dashboard.js";
import { byId } from "./dom.js";
import { offerEdits } from "./edits.js";
import { offerExport } from "./files.js";
import { offerGathering } from "./gathering.js";
import { offerColourSchemes } from "./scheme.js";
import { Server } from "./server.js";
import { Snapshot } from "./snapshot.js";
import { reporting } from "./toast.js";
import { offerUploads } from "./uploads.js";

const TYPING_MS = 200;

const embedded = byId("snapshot");
const backend = embedded ? new Snapshot(JSON.parse(embedded.textContent)) : new Server();
const dashboard = new Dashboard(backend);
document.body.classList.toggle("read-only", !backend.live);

let typing;
byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(reporting(() => dashboard.filter()), TYPING_MS);
};
byId("more-clusters").onclick = () => dashboard.showMore();
byId("kind").onchange = reporting(() => dashboard.filter());
byId("pause").onclick = () => dashboard.togglePause();
byId("close").onclick = byId("close-finding").onclick = () => dashboard.close();

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), select")) return;
  if (document.querySelector("dialog[open]")) return;
  if (event.key === "/") byId("search").focus();
  else if (event.key === "p" && backend.live) dashboard.togglePause();
  else if (event.key === "g" && backend.live) byId(dashboard.picks.active ? "gather" : "pick").click();
  else if (event.key === "-") dashboard.context.zoom.out();
  else if (event.key === "Escape") dashboard.close();
  else return;
  event.preventDefault();
});

offerColourSchemes();
if (backend.live) {
  offerExport(backend);
  offerGathering(backend, dashboard);
  offerUploads(backend, () => dashboard.renew());
  offerEdits(backend, dashboard.detail, async (id) => {
    await dashboard.select(id);
    await dashboard.refresh(true);
  });
}
dashboard.run();
