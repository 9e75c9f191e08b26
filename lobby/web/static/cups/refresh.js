// Keeps part of a page current by asking the server for it again.

import { morph } from "./morph.js";
import { localiseTimes } from "./times.js";

const EVERY_MS = 3000;
const PATIENCE_MS = 15000;

/** Calls `dress` now and after each change. Returns a function that asks again at once. */
export function keepFresh(element, dress = () => {}) {
  let timer;
  let asked = 0;

  async function ask(onlyIfChanged) {
    const turn = ++asked;
    clearTimeout(timer);
    const fresh = document.hidden ? null : await fetchAgain(element, onlyIfChanged).catch(() => null);
    if (turn !== asked) return;
    timer = setTimeout(ask, element.dataset.everyMs ?? EVERY_MS, true);
    if (!fresh) return;
    morph(element, fresh);
    localiseTimes();
    dress();
  }

  document.addEventListener("visibilitychange", () => ask(true));
  dress();
  timer = setTimeout(ask, element.childElementCount ? EVERY_MS : 0, true);
  return () => ask(false);
}

async function fetchAgain(element, onlyIfChanged) {
  const url = new URL(element.dataset.refresh || location.href, location.href);
  if (onlyIfChanged && element.dataset.version) url.searchParams.set("since", element.dataset.version);
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.status === 404) location.reload();
  if (response.status !== 200) return null;
  return new DOMParser().parseFromString(await response.text(), "text/html").getElementById(element.id);
}
