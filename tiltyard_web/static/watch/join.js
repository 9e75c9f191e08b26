// Connects the page to its battle, and asks again while there is no seat.

import { base } from "../base.js";
import { Spectator } from "../tiltyard.js";
import { asked } from "./address.js";

const SEAT_RETRY_MS = 5000;
const NO_SUCH_VIEW = ["view_closed", "unknown_view"];

/** The refusals that end when another spectator leaves. */
export const NO_SEAT = ["full", "server_full", "too_many_seats"];

// A reload keeps its seat and is counted once. The id is in storage only between one page and the
// next, so a copied tab or a second embed finds none and gets a seat of its own.
function takeViewerId(battle) {
  const key = `tiltyard-viewer-${battle}`;
  let id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36).padStart(13, "0");
  try {
    id = sessionStorage.getItem(key) ?? id;
    sessionStorage.removeItem(key);
    addEventListener("pagehide", () => sessionStorage.setItem(key, id));
    addEventListener("pageshow", ({ persisted }) => persisted && sessionStorage.removeItem(key));
  } catch {
    // A frame on another site may have no storage.
  }
  return id;
}

/**
 * Resolves to a spectator that was let in, or to null. `onAttempt(spectator)` gets the one whose
 * status should be shown: while a seat is asked for again, that stays the refused one.
 */
export async function join(battle, onAttempt) {
  const options = { view: asked.view, viewer: takeViewerId(battle), fromMs: asked.resume.t ?? asked.fromMs };
  for (let first = true; ; first = false) {
    const spectator = new Spectator(location.origin + base, battle, options);
    if (first) onAttempt(spectator);
    const error = await spectator.ready.catch((refusal) => refusal);
    onAttempt(spectator);
    if (!error) return spectator;
    if (options.view && NO_SUCH_VIEW.includes(error.code)) {
      options.view = null;
      onAttempt({ status: "connecting", t: null });
    } else if (NO_SEAT.includes(error.code)) {
      await new Promise((resolve) => setTimeout(resolve, SEAT_RETRY_MS * (1 + Math.random())));
    } else return null;
  }
}
