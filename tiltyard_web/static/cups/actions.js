// Forms that name their own call: <form data-post="/api/…">, or -put or -patch.
//
// data-confirm is a question to ask first, and data-power marks an organiser's request, which
// gets a dry run. Its value may list the kinds of consequence that need no question.
// data-on-change sends each field by itself, as soon as it is changed.
// data-repeat marks a call that is safe to repeat, which is sent until it is answered.

import { element } from "../elements.js";
import { api, apiUntilAnswered, leaveFor, onSubmit } from "../api.js";

const METHODS = ["post", "put", "patch"];
const bound = new WeakSet();

/** Like onSubmit, for a form that a refresh may have kept, so that it is set up already. */
export function bindOnce(form, action) {
  if (!form || bound.has(form)) return;
  bound.add(form);
  onSubmit(form, action);
}

/** Sets up the forms under `root` that are new. A page with questions passes `sendConfirmed`. */
export function bindActions(root, refresh, sendConfirmed) {
  for (const form of root.querySelectorAll(METHODS.map((method) => `form[data-${method}]`).join())) {
    if (bound.has(form)) continue;
    let changed = null;
    form.addEventListener("change", ({ target }) => {
      if (!("onChange" in form.dataset)) return;
      changed = target;
      form.requestSubmit();
    });
    bindOnce(form, async (fields, { submitter }) => {
      try {
        const isSent = await send(form, fields, changed, submitter, sendConfirmed);
        await refresh();
        form.reset();
        if (isSent && "saved" in form.dataset) saySaved(form);
      } finally {
        if (changed) form.reset(); // Back to what the server last said, whatever came of it.
      }
    });
  }
}

/** Until the form is used again. */
function saySaved(form) {
  form.querySelector("[data-note]")?.remove();
  const note = element("p", { className: "came small", role: "status" }, "Saved.");
  note.dataset.note = "";
  form.append(note);
  form.addEventListener("input", () => note.remove(), { once: true });
}

async function send(form, fields, changed, submitter, sendConfirmed) {
  for (const input of form.querySelectorAll("input[name], select[name], textarea[name]")) {
    const name = input.name.replace("[]", "");
    fields[name] = name === input.name ? valueOf(input) : new FormData(form).getAll(input.name);
    if (name !== input.name) delete fields[input.name];
  }
  const method = METHODS.find((name) => name in form.dataset);
  const request = [method.toUpperCase(), form.dataset[method], changed ? { [changed.name]: fields[changed.name] } : fields];
  const { confirm: question, confirmNote: note, confirmLabel: label } = (changed ?? form).dataset;
  const dryRun = "power" in form.dataset;
  const repeat = "repeat" in form.dataset;
  if (question || dryRun) return sendConfirmed(...request, { question, note, label, dryRun, repeat, expected: form.dataset.power?.split(" "), isDangerous: submitter?.matches(".danger") });
  const answer = await (repeat ? apiUntilAnswered(form, ...request) : api(...request));
  if ("follow" in form.dataset) await leaveFor(form.dataset.follow || answer.url);
  return true;
}

function valueOf(input) {
  if ("json" in input.dataset) return JSON.parse(input.value);
  if (input.type === "checkbox") return input.checked;
  if (input.type === "number") return input.valueAsNumber;
  return input.type === "datetime-local" ? new Date(input.value).toISOString() : input.value;
}
