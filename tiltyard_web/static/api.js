// How a page calls the JSON API, and how a form shows what it refuses.

import { base } from "./base.js";
import { holdPointer } from "./double-press.js";
import { explain } from "./refusals.js";
import { csrfToken, noteAnswer, noteSignedIn } from "./session.js";

const ANSWER_WITHIN_MS = 10000;
const BODY_WITHIN_MS = 30000;
const UNANSWERED = "The site did not answer, so that may not have been done. Check your connection and try again.";
const REPEAT_AFTER_MS = 1000;
const REPEATING = "No answer yet. Keep this page open: it goes on trying.";

// After any other refusal, the way onward is the form itself.
const NEEDS_ANOTHER_PAGE = new Set(["not_signed_in", "bad_csrf_token", "in_battle", "unknown_cup", "unknown_option", "bad_option", "unknown_bot"]);

// Until now, a press would have been lost. cups.css shows the buttons as waiting.
document.documentElement.dataset.scripted = "";

/**
 * Calls `path`, which may leave out the base path, and resolves to the answer's JSON (null for none).
 * A refusal is an Error with its problem's fields, and a `message` in people's words.
 */
export async function api(method, path, body) {
  const url = path.startsWith("/api/") ? base + path : path;
  const request = new AbortController();
  const unanswered = () => {
    throw refusal({ code: "offline", advice: request.signal.aborted ? UNANSWERED : undefined });
  };
  let timeout = setTimeout(() => request.abort(), ANSWER_WITHIN_MS);
  try {
    const response = await fetch(url, {
      method,
      headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRF-Token": csrfToken },
      body: body === undefined ? undefined : JSON.stringify(body),
      signal: request.signal,
    }).catch(unanswered);
    clearTimeout(timeout);
    timeout = setTimeout(() => request.abort(), BODY_WITHIN_MS);
    noteAnswer(response);
    const isJson = response.headers.get("Content-Type")?.includes("json");
    const answer = isJson ? await response.json().catch(unanswered) : null;
    if (response.ok) return answer;
    if (answer?.code === "not_signed_in") noteSignedIn(false);
    // An answer with no code is a proxy's, given while the server is down.
    throw refusal({ status: response.status, code: "unavailable", ...answer });
  } finally {
    clearTimeout(timeout);
  }
}

export const isUnanswered = (error) => ["offline", "unavailable"].includes(error.code);

/** Like `api`, for a call that is safe to repeat. It goes on while `form` is there to say so. */
export async function apiUntilAnswered(form, ...request) {
  try {
    for (;;) {
      try {
        return await api(...request);
      } catch (error) {
        if (!isUnanswered(error)) throw error;
        if (!form.querySelector("[data-refusal]")) showRefusal(form, { code: "offline", advice: REPEATING });
        await new Promise((resolve) => setTimeout(resolve, REPEAT_AFTER_MS));
        if (!form.isConnected || form.closest("dialog:not([open])")) throw error;
      }
    }
  } finally {
    clearRefusal(form);
  }
}

/** Goes to another page. Awaited in a form's action, it keeps the form from being sent again. */
export function leaveFor(url) {
  location.assign(url);
  return new Promise((resolve) => {
    addEventListener("pageshow", resolve, { once: true });
    setTimeout(resolve, BODY_WITHIN_MS);
  });
}

const refusal = (problem) => Object.assign(new Error(explain(problem).text), problem);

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
      holdPointer();
    }
  });
}

function setBusy(form, button, busy) {
  form.ariaBusy = String(busy);
  button?.setAttribute("aria-disabled", busy);
}

export function clearRefusal(form) {
  form.querySelector("[data-refusal]")?.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}

/** Shows a refusal under the field that it names, or else at the end of the form. */
export function showRefusal(form, error) {
  const input = error.field && form.querySelector(`[name="${CSS.escape(error.field)}"]`);
  const field = input?.offsetParent && input.closest(".field");
  const note = document.createElement("p");
  note.dataset.refusal = "";
  note.setAttribute("role", "alert");
  note.className = field ? "field-error" : "notice bad";
  const { text, onward } = explain(error);
  const sentence = text.replace(`${error.field}: `, "");
  note.textContent = sentence.charAt(0).toUpperCase() + sentence.slice(1);
  if (NEEDS_ANOTHER_PAGE.has(error.code)) {
    note.append(" ", Object.assign(document.createElement("a"), { href: onward.href, textContent: onward.label }));
  }
  if (!error.code) console.error(error);
  (field || form).append(note);
  if (field) {
    input.setAttribute("aria-invalid", "true");
    input.focus();
  }
  note.scrollIntoView({ block: "nearest" });
}
