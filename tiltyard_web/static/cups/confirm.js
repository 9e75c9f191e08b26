// Asks before a request is sent. For an organiser's, it shows what the server's dry run says.

import { byId } from "../elements.js";
import { api, apiUntilAnswered, onSubmit } from "../api.js";
import { describe } from "./consequences.js";
import { openDialog } from "./dialogs.js";

const dialog = byId("confirm");
const button = dialog.querySelector("form > .row > button");
let proceed;

onSubmit(dialog.querySelector("form"), () => proceed());

/**
 * Resolves to whether the request was sent. With no `question`, it asks only if the dry run
 * finds consequences of other kinds than the `expected` ones.
 */
export async function sendConfirmed(method, path, body, { question, note = "", label = "Go ahead", isDangerous, repeat, dryRun = true, expected = [] }) {
  const tryIt = () => dryRun && api(method, `${path}?dry_run=1`, body);
  const tried = await tryIt();
  if (!question && !tried.consequences?.some(({ kind }) => !expected.includes(kind))) {
    await api(method, path, body);
    return true;
  }
  byId("confirm-title").textContent = question ?? "Make this change?";
  Object.assign(byId("confirm-note"), { textContent: note, hidden: !note });
  Object.assign(button, { textContent: label, className: `button ${isDangerous ? "danger" : "primary"}` });
  show(tried);
  byId("confirm-changed").hidden = true;
  let wasSent = false;
  proceed = async () => {
    const before = byId("consequences").textContent;
    show(await tryIt());
    byId("confirm-changed").hidden = byId("consequences").textContent === before;
    if (!dialog.open || !byId("confirm-changed").hidden) return;
    await (repeat ? apiUntilAnswered(button.form, method, path, body) : api(method, path, body));
    wasSent = true;
    dialog.close();
  };
  await openDialog(dialog);
  return wasSent;
}

function show(tried) {
  byId("consequences").replaceChildren(...(tried ? describe(tried) : []));
  byId("consequences").hidden = !tried;
}
