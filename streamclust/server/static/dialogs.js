// Questions to the user. Each resolves to the answer, or to null if it is dismissed.

import { element } from "./dom.js";
import { legible, number } from "./format.js";
import { reporting } from "./toast.js";

const CHOICES = 30;
const EXAMPLE_LENGTH = 30_000;

/** The answer is the value of the button that was pressed. */
export function ask(question, content, buttons = []) {
  const cancel = element("button", { type: "button", onclick: () => dialog.close("") }, "Cancel");
  const actions = element("div", { className: "actions" }, cancel, ...buttons);
  const form = element("form", {}, element("h2", {}, legible(question)), ...content, actions);
  const dialog = element("dialog", { ariaLabel: legible(question) }, form);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (event.submitter) dialog.close(event.submitter.value);
  };
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue || null);
    };
  });
}

export const answerButton = (value) => element("button", { className: "primary", value }, value);

export function askToChoose(question, explanation, answers) {
  return ask(question, [element("p", {}, explanation)], answers.map(answerButton));
}

export async function askForLabel(current) {
  const input = element("input", { value: current, required: true, dir: "auto", ariaLabel: "Label" });
  const answer = ask("Rename this cluster", [input], [answerButton("Save")]);
  input.select();
  return (await answer) && input.value.trim();
}

export async function askForText() {
  const input = element("textarea", { required: true, rows: 6, maxLength: EXAMPLE_LENGTH, dir: "auto", ariaLabel: "Text" });
  input.placeholder = "Paste a sentence, a post or an article";
  return (await ask("Find snippets like this text", [input], [answerButton("Find")])) && input.value.trim();
}

/** Resolves to the id of a cluster other than `except`. */
export async function askForCluster(question, backend, except) {
  const choices = element("div", { className: "choices" });
  const input = element("input", { placeholder: "Find a cluster", dir: "auto", ariaLabel: "Find a cluster" });
  const choice = ({ id, label, size }) =>
    element("button", { value: id }, element("bdi", {}, legible(label)), element("small", {}, number(size)));
  input.oninput = reporting(async () => {
    const q = input.value.trim();
    const { clusters } = await backend.clusters({ q, limit: CHOICES });
    if (q !== input.value.trim()) return;
    const others = clusters.filter(({ id }) => id !== except);
    choices.replaceChildren(...(others.length ? others.map(choice) : ["No other cluster matches."]));
  });
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // The form would pick the first choice unseen.
    choices.firstElementChild?.focus();
  };
  await input.oninput();
  const answer = await ask(question, [input, choices]);
  return answer && Number(answer);
}
