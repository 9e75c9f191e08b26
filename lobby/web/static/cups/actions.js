// Forms that name their own call: <form data-post="/api/…">, or -put or -patch.

import { api, onSubmit } from "../api.js";

const METHODS = ["post", "put", "patch"];
const bound = new WeakSet();

/** Sets up the forms under `root` that are new, to call `done` after each success. */
export function bindActions(root, done) {
  for (const form of root.querySelectorAll(METHODS.map((method) => `form[data-${method}]`).join())) {
    if (bound.has(form)) continue;
    bound.add(form);
    let changed = null;
    form.addEventListener("change", ({ target }) => {
      if (!("onChange" in form.dataset)) return;
      changed = target;
      form.requestSubmit();
    });
    onSubmit(form, async (fields) => {
      try {
        await act(form, fields, changed, done);
      } finally {
        if (changed) form.reset(); // Back to what the server last said, whatever came of it.
      }
    });
  }
}

async function act(form, fields, changed, done) {
  const question = (changed ?? form).dataset.confirm;
  if (question && !confirm(question)) return;
  for (const box of form.querySelectorAll("[type=checkbox]")) fields[box.name] = box.checked;
  for (const input of form.querySelectorAll("[data-json]")) fields[input.name] = JSON.parse(input.value);
  const body = changed ? { [changed.name]: fields[changed.name] } : fields;
  const method = METHODS.find((name) => name in form.dataset);
  const answer = await api(method.toUpperCase(), form.dataset[method], body);
  if ("follow" in form.dataset) location.assign(answer.url);
  else await done();
}
