// The words and the lit buttons around the battlefield.

import { byId, setText } from "../elements.js";
import { clockText, label, playerName, spanText } from "../words.js";

const TOAST_MS = 2500;
const FOG_NOTES = { blue: "What Blue sees", red: "What Red sees", public: "What both sides see" };

let toastTimer;

// A status line may wrap between its parts, but not between "12" and "troops".
const unbroken = (line) => line.replaceAll(" ", "\u00a0").replaceAll("·\u00a0", "· ");

/** Says something in passing. */
export function say(text) {
  const toast = byId("toast");
  setText(toast, text);
  toast.classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.classList.remove("shown"), TOAST_MS);
}

export function introduce({ players, caption, map, manifest, game }) {
  for (const side of ["blue", "red"]) setText(byId(`${side}-name`), playerName(players, side));
  setText(
    byId("caption"),
    [caption || manifest.title || label(game), map.name].filter(Boolean).join(" · "),
  );
}

export function updatePanel(spectator, field, remote) {
  for (const side of ["blue", "red"]) setText(byId(`${side}-status`), unbroken(field.status(side)));
  setText(byId("clock"), clockText(spectator.t ?? 0));
  updateAudience(spectator, remote);
  updateViews(spectator, remote);

  byId("pause").ariaLabel = spectator.paused || spectator.status === "ended" ? "Play" : "Pause";
  setText(byId("speed"), `${spectator.speed}×`);
  byId("speed").ariaLabel = `Speed ${spectator.speed}×`;
  Object.assign(byId("live"), { hidden: remote.replay, ariaPressed: remote.live });
  byId("replay").hidden = byId("download").hidden = !remote.replay;
  byId("download").href =
    `/api/battles/${encodeURIComponent(spectator.hello.battle)}/replay?view=${spectator.view}`;

  const director = byId("director");
  if (director.ariaPressed === "true" && !field.directed)
    say("You have the camera, until you press Director");
  director.ariaPressed = field.directed;
}

function updateAudience({ count, delayS, edgeT }, remote) {
  const rewoundS = remote.live ? 0 : (edgeT - remote.t) / 1000;
  setText(byId("watching"), count && !remote.replay ? `${count} watching` : "");
  setText(
    byId("behind"),
    remote.replay
      ? `Replay, ${spanText(edgeT / 1000)}`
      : `${spanText((delayS ?? 0) + rewoundS)} behind`,
  );
}

function updateViews({ view, t }, { views }) {
  for (const button of byId("views").children) {
    const open = views.includes(button.dataset.view);
    Object.assign(button, { hidden: !open, ariaPressed: button.dataset.view === view });
  }
  const note = byId("fog-note");
  Object.assign(note, { hidden: view === "all" || t === null, className: `fog-note side ${view}` });
  setText(note, FOG_NOTES[view] ?? "");
}
