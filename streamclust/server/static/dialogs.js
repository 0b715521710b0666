// Questions to the user. Each resolves to the answer, or to null if it is dismissed.

import { element } from "./dom.js";
import { legible, number } from "./format.js";
import { reporting } from "./toast.js";

const CHOICES = 30;
const EXAMPLE_LENGTH = 30_000;

/**
 * The answer is what `act` makes of the value of the button that was pressed.
 * If that fails, the dialog says why and stays as it is, so that the user can try again.
 */
export function ask(question, content, buttons = [], act = (value) => value) {
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const actions = element("div", { className: "actions" }, cancel, ...buttons);
  const failure = element("div", { className: "failure", role: "alert", hidden: true });
  const form = element("form", {}, element("h2", {}, legible(question)), ...content, failure, actions);
  const dialog = element("dialog", { ariaLabel: legible(question) }, form);
  let answer = null;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!event.submitter || answer) return;
    failure.hidden = form.ariaBusy = true;
    try {
      await (answer = Promise.resolve(event.submitter.value).then(act));
      dialog.close();
    } catch (error) {
      failure.textContent = legible(error.message);
      failure.hidden = form.ariaBusy = false;
      answer = null;
    }
  };
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(answer);
    };
  });
}

export const answerButton = (value) => element("button", { className: "primary", value }, value);

export function askToChoose(question, explanation, answers) {
  return ask(question, [element("p", {}, explanation)], answers.map(answerButton));
}

export function askToDo(question, explanation, verb, act) {
  return ask(question, [element("p", {}, explanation)], [answerButton(verb)], act);
}

/** `rename` gets the label, or an empty one for the automatic label. */
export function askForLabel(current, rename) {
  const input = element("input", { value: current, dir: "auto", ariaLabel: "Label", placeholder: "Automatic" });
  const automatic = element("button", { value: "" }, "Use automatic name");
  const answer = ask("Rename this cluster", [input], [answerButton("Save"), automatic], (save) => rename(save && input.value.trim()));
  input.select();
  return answer;
}

export async function askForText() {
  const input = element("textarea", { required: true, rows: 6, maxLength: EXAMPLE_LENGTH, dir: "auto", ariaLabel: "Text" });
  input.placeholder = "Paste a sentence, a post or an article";
  return (await ask("Find snippets like this text", [input], [answerButton("Find")])) && input.value.trim();
}

/** `act` gets the chosen cluster, which is any but `except`. Muted ones come last. */
export async function askForCluster(question, backend, except, act) {
  let others = [];
  const choices = element("div", { className: "choices" });
  const input = element("input", { placeholder: "Find a cluster", dir: "auto", ariaLabel: "Find a cluster" });
  const choice = ({ label, size, muted }, value) =>
    element("button", { value }, element("bdi", {}, legible(label)), element("small", {}, `${muted ? "muted · " : ""}${number(size)}`));
  input.oninput = reporting(async () => {
    const q = input.value.trim();
    const reports = await Promise.all([false, true].map((muted) => backend.clusters({ q, muted, limit: CHOICES, since: "", until: "" })));
    if (q !== input.value.trim()) return;
    others = reports.flatMap(({ clusters }) => clusters).filter(({ id }) => id !== except);
    choices.replaceChildren(...(others.length ? others.map(choice) : ["No other cluster matches."]));
  });
  input.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // The form would pick the first choice unseen.
    choices.firstElementChild?.focus();
  };
  await input.oninput();
  return ask(question, [input, choices], [], (at) => act(others[at]));
}
