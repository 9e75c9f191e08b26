// How a page calls the JSON API, and how a form shows what it refuses.

/** Resolves to the answer's JSON (null for none). A refusal is an Error with its problem's fields. */
export async function api(method, url, body) {
  const token = document.getElementById("signed-in")?.dataset.csrfToken ?? "";
  const response = await fetch(url, {
    method,
    headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRF-Token": token },
    body: body === undefined ? undefined : JSON.stringify(body),
  }).catch(() => {
    throw Object.assign(new Error("The server cannot be reached. Try again."), { code: "offline" });
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const error = new Error(answer?.detail ?? `The server answered ${response.status}. Try again.`);
  throw Object.assign(error, { status: response.status }, answer);
}

/** Runs `action(fields, event)` for each submission, one at a time. What was typed stays. */
export function onSubmit(form, action) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    const fields = Object.fromEntries(new FormData(form, event.submitter));
    clearRefusal(form);
    setBusy(form, event.submitter, true);
    try {
      await action(fields, event);
    } catch (error) {
      showRefusal(form, error);
    } finally {
      setBusy(form, event.submitter, false);
    }
  });
}

function setBusy(form, button, busy) {
  form.ariaBusy = String(busy);
  button?.setAttribute("aria-disabled", busy);
}

function clearRefusal(form) {
  form.querySelector("[data-refusal]")?.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

function showRefusal(form, error) {
  const input = error.field && form.querySelector(`[name="${CSS.escape(error.field)}"]`);
  const field = input?.offsetParent && input.closest(".field");
  const note = document.createElement("p");
  note.dataset.refusal = "";
  note.setAttribute("role", "alert");
  note.className = field ? "field-error" : "notice bad";
  const text = field ? error.message.replace(`${error.field}: `, "") : error.message;
  note.textContent = field ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  (field || form).append(note);
  if (field) {
    input.setAttribute("aria-invalid", "true");
    input.focus();
  }
  note.scrollIntoView({ block: "nearest" });
}
