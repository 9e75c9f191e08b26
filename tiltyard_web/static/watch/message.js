// The message over the picture whenever the battle is not simply playing.

import { base } from "../base.js";
import { byId, setText } from "../elements.js";
import { describe } from "../endings.js";
import { explain } from "../refusals.js";
import { battleWord, clockText, playerName, spanText } from "../words.js";
import { addressOf } from "./address.js";
import { NO_SEAT } from "./join.js";
import { seriesScore } from "./scoreboard.js";

const BUTTONS = ["next", "stay", "highlights", "again", "clip", "resume", "onward"];
const RECONNECTING = { title: "Reconnecting…", busy: true, small: true };
const LOADING = { title: "Loading…", busy: true, small: true };
const PREPARING = { title: "Preparing the replay…", busy: true };
// A new connection often takes a tenth of a second, too short to read why the picture froze.
const SHORTEST_NOTE_MS = 1500;
const OTHER_MATCHES = { label: "Other matches", href: `${base}/live` };

const STOP_REASONS = new Map([["ring_full", "The site had no room to keep streaming this match."]]);

const countdown = (ms) => (ms > 0 ? clockText(ms + 999) : "");
// The isolates keep a name in a right-to-left script from reordering the sentence.
const nameInSentence = (hello, side) => `\u2068${playerName(hello, side)}\u2069`;

function resultMessage(spectator, nextInMs, clip) {
  const { result, hello, t, highlights } = spectator;
  const score = seriesScore(spectator);
  const facts = [
    t === null ? "It ended before there was anything to see" : `After ${clockText(t)}`,
    describe(result, nameInSentence(hello, result.winner === "blue" ? "red" : "blue"), battleWord(hello)),
    score && `Series ${score.blue}–${score.red}`,
    nextInMs !== null && `Next game in ${Math.ceil(nextInMs / 1000)} s`,
  ];
  const noWinner = result.draw ? "Draw" : "No result";
  return {
    title: result.winner ? `${nameInSentence(hello, result.winner)} wins` : noWinner,
    side: result.winner,
    text: facts.filter(Boolean).join(" · "),
    next: result.next,
    stay: nextInMs !== null,
    clip,
    highlights: !clip && nextInMs === null && t !== null && highlights.length > 0,
    again: t !== null,
    onward: !result.next && OTHER_MATCHES,
    dismissible: t !== null,
  };
}

function refusalMessage(error) {
  const explained = explain(error);
  if (!NO_SEAT.includes(error?.code)) return explained;
  const text = "Stay here: you are let in when a seat comes free.";
  return { title: explained.title, text, busy: true, onward: OTHER_MATCHES };
}

function messageFor(spectator, controls, nextInMs, { stopReason, preparing }) {
  const { status, waitMs, delayS, hello } = spectator;
  if (preparing && !["reconnecting", "closed"].includes(status)) return PREPARING;
  if (controls?.loading && ["playing", "ended"].includes(status)) return LOADING;
  switch (status) {
    case "connecting":
      return { title: "Joining…", busy: true };
    case "reconnecting":
      return RECONNECTING;
    case "host_away":
      return { title: "Waiting for the game’s server…", busy: true, small: true };
    case "waiting":
      return {
        title: waitMs > 0 ? "Starts in…" : "About to start",
        count: countdown(waitMs),
        busy: waitMs <= 0,
        text: delayS && `You watch ${spanText(delayS)} behind the players, which keeps it fair.`,
      };
    case "held":
      return {
        title: `The ${battleWord(hello)} goes on in…`,
        count: countdown(waitMs),
        small: true,
      };
    case "ended":
      return resultMessage(spectator, nextInMs, controls?.clipEnded);
    case "stopped":
      return {
        title: "The stream was stopped",
        text: STOP_REASONS.get(stopReason) ?? "This match is no longer shown live.",
        onward: OTHER_MATCHES,
      };
    case "closed":
      return refusalMessage(spectator.error);
    default:
      if (!controls?.clipEnded) return null;
      return { title: "End of the clip", clip: true, resume: true, dismissible: true };
  }
}

export class Message {
  /** The `reason` of the server's `stopped`, if it gave one. */
  stopReason = null;
  /** Whether the picture waits for the server to make this part of a replay. */
  preparing = false;
  #dismissed = false;
  #connectedAt = 0;
  #reconnectingUntil = 0;

  /** Hides a result, so that the last picture can be seen. */
  dismiss() {
    this.#dismissed = true;
  }

  /** `nextInMs` is the time until the page moves on to the next game, or null. */
  update(spectator, controls, nextInMs) {
    const now = performance.now();
    if (spectator.status !== "reconnecting") this.#connectedAt = now;
    else this.#reconnectingUntil = this.#connectedAt + SHORTEST_NOTE_MS;
    const message =
      messageFor(spectator, controls, nextInMs, this) ??
      (now < this.#reconnectingUntil ? RECONNECTING : null);
    this.#dismissed &&= Boolean(message?.dismissible);
    const hidden = (byId("message").hidden = !message || this.#dismissed);
    byId("viewer").classList.toggle("covered", !hidden && !message.small);
    if (hidden) return;
    byId("message").classList.toggle("small", Boolean(message.small));
    byId("message-title").className = message.side ? `side ${message.side}` : "";
    for (const part of ["title", "count", "text"]) {
      setText(byId(`message-${part}`), message[part] || "");
    }
    byId("message-spinner").hidden = !message.busy;
    byId("message-dismiss").hidden = !message.dismissible;
    for (const name of BUTTONS) byId(`message-${name}`).hidden = !message[name];
    byId("message-actions").hidden = !BUTTONS.some((name) => message[name]);
    if (message.next) byId("message-next").href = addressOf(message.next);
    if (message.onward) {
      setText(byId("message-onward"), message.onward.label);
      byId("message-onward").href = message.onward.href;
    }
  }
}
