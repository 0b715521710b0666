// The result as a file.

import { askToChoose } from "./dialogs.js";
import { byId, save } from "./dom.js";
import { working } from "./progress.js";
import { reporting } from "./toast.js";

// Without a byte order mark, Excel garbles a CSV file's accents.
const EXPORTS = {
  JSON: { query: "format=json", name: "clusters.json" },
  "Topics CSV": { query: "format=csv&table=topics&bom=true", name: "topics.csv" },
  CSV: { query: "format=csv&bom=true", name: "clusters.csv" },
  Excel: { query: "format=xlsx", name: "clusters.xlsx" },
};

export function offerExport(server) {
  byId("export").onclick = reporting(async () => {
    const explanation =
      "CSV has your rows with their clusters, and Topics CSV a row for each topic. Excel has a sheet of each. " +
      "JSON has every cluster and snippet.";
    const chosen = EXPORTS[await askToChoose("Export the clusters", explanation, Object.keys(EXPORTS))];
    if (!chosen) return;
    save(await working(`Preparing ${chosen.name}…`, server.download(chosen.query)), chosen.name);
  });
}
