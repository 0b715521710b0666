// Files in, by dropping or choosing them, and results out.

import { askToChoose } from "./dialogs.js";
import { byId, element } from "./dom.js";
import { counted, number } from "./format.js";
import { reporting, toast } from "./toast.js";

const NOTES_SHOWN = 3;
// Without a byte order mark, Excel garbles a CSV file's accents.
const EXPORTS = {
  JSON: { query: "format=json", name: "clusters.json" },
  "Topics CSV": { query: "format=csv&table=topics&bom=true", name: "topics.csv" },
  CSV: { query: "format=csv&bom=true", name: "clusters.csv" },
  Excel: { query: "format=xlsx", name: "clusters.xlsx" },
};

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
    const explanation =
      "CSV has your rows with their clusters, and Topics CSV a row for each topic. Excel has a sheet of each. " +
      "JSON has every cluster and snippet.";
    const chosen = EXPORTS[await askToChoose("Export the clusters", explanation, Object.keys(EXPORTS))];
    if (!chosen) return;
    const waiting = toast(`Preparing ${chosen.name}…`);
    const href = URL.createObjectURL(await server.download(chosen.query).finally(() => waiting.remove()));
    element("a", { href, download: chosen.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
