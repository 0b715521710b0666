// Files in, by dropping or choosing them.

import { answerButton, ask, askToChoose } from "./dialogs.js";
import { byId, element } from "./dom.js";
import { counted, legible, number } from "./format.js";
import { working } from "./progress.js";
import { reporting, toast } from "./toast.js";

const NOTES_SHOWN = 3;
const ROLES = { text: "Text", title: "Title", time: "Time", id: "Id", url: "Link" };

/** `fields` has each column's name and an example. Resolves to the parameters that name the chosen ones. */
async function askForColumns(file, fields) {
  const option = ({ name, example }) => element("option", { value: name }, legible(example ? `${name}: ${example}` : name));
  const choosers = Object.entries(ROLES).map(([role, ariaLabel]) => {
    const required = role === "text";
    const unchosen = element("option", { value: "" }, required ? "Choose a column" : "Automatic");
    return element("select", { name: `${role}_field`, required, ariaLabel }, unchosen, ...fields.map(option));
  });
  const rows = choosers.map((chooser) => element("label", { className: "column" }, chooser.ariaLabel, chooser));
  const explanation = element("p", {}, "The text and the title are clustered. The other columns are kept.");
  const answer = await ask(`Which column of ${file.name} has the text?`, [explanation, ...rows], [answerButton("Add")]);
  return answer && Object.fromEntries(choosers.map(({ name, value }) => [name, value]));
}

async function askToRepeat(file, { status, message }) {
  const unknown = "The connection was lost, so some of its rows may have been added. Adding it again adds only the others.";
  return askToChoose(`${file.name} was not added in full`, status === 503 ? message : unknown, ["Add again"]);
}

/** Resolves to the server's answer, or to null if the user gives up. */
async function send(server, file, columns = {}) {
  try {
    return await working(`Reading ${file.name}…`, server.upload(file, columns));
  } catch (error) {
    if (error.status < 500 && !error.fields) throw error;
    const next = error.fields ? await askForColumns(file, error.fields) : (await askToRepeat(file, error)) && columns;
    return next && send(server, file, next);
  }
}

export function offerUploads(server, showResult) {
  const upload = reporting(async (file) => {
    const answer = await send(server, file);
    if (!answer) return;
    const { read, rejected, notes } = answer;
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
