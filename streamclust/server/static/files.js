// Files in, by dropping or choosing them, and results out.

import { askToChoose } from "./dialogs.js";
import { byId, element } from "./dom.js";
import { counted, number } from "./format.js";
import { reporting, toast } from "./toast.js";

const NOTES_SHOWN = 3;

export function offerUploads(server, showResult) {
  const upload = reporting(async (file) => {
    const waiting = toast(`Reading ${file.name}…`);
    const { read, rejected, notes } = await server.upload(file).finally(() => waiting.remove());
    const summary = `${file.name}: read ${counted(read, "record")}${rejected ? `, rejected ${number(rejected)}` : ""}.`;
    toast([summary, ...notes.slice(0, NOTES_SHOWN)].join(" "), rejected ? "error" : "note");
    await showResult();
  });
  const uploadAll = async (files) => {
    for (const file of files) await upload(file);
  };

  const chooser = byId("files");
  byId("add").onclick = () => chooser.click();
  chooser.onchange = () => {
    uploadAll([...chooser.files]);
    chooser.value = "";
  };
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").hidden = false;
  };
  document.ondragleave = () => (byId("drop").hidden = true);
  document.ondrop = (event) => {
    byId("drop").hidden = true;
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    uploadAll([...event.dataTransfer.files]);
  };
}

export function offerExport(server) {
  byId("export").onclick = reporting(async () => {
    const explanation = "CSV has a row for each snippet. JSON lists each cluster with its members.";
    const format = (await askToChoose("Export the clusters", explanation, ["JSON", "CSV"]))?.toLowerCase();
    if (!format) return;
    const href = URL.createObjectURL(await server.download(format));
    element("a", { href, download: `clusters.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
