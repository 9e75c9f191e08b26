// The texts around the picture, and the state of each button.

import { base } from "../base.js";
import { byId, setText } from "../elements.js";
import { sideName } from "../sides.js";
import { captionText, spanText } from "../words.js";
import { gameNumberText } from "./scoreboard.js";

const TOAST_MS = 3500;
const HAS_CAMERA = "You have the camera, until you press Director";
const SIDES = ["blue", "red"];

let toastTimer;

// A status line may wrap between its parts, but not between "12" and "troops".
const unbroken = (line) => line.replaceAll(" ", "\u00a0").replaceAll("·\u00a0", "· ");

/** Shows a short message for a moment. */
export function toast(text) {
  setText(byId("toast"), text);
  byId("toast").classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").classList.remove("shown"), TOAST_MS);
}

export class Panel {
  #spectator;
  #wasReplay;
  #lackedRenderer = false;

  constructor(spectator) {
    const { hello } = spectator;
    this.#spectator = spectator;
    this.#wasReplay = byId("live").hidden = hello.replay;
    setText(byId("caption"), captionText(hello));
    byId("caption").title = captionText(hello);
    setText(byId("game-number"), gameNumberText(hello));
    for (const side of SIDES) {
      setText(document.querySelector(`[data-view=${side}] bdi`), sideName(hello.manifest, side));
    }
  }

  update(field, controls) {
    for (const side of SIDES) setText(byId(`${side}-status`), unbroken(field.status(side)));
    this.#announceChanges(field, controls);
    this.#updateAudience(controls);
    this.#updateLabels(controls);
    this.#updateButtons(field, controls);
  }

  #announceChanges(field, { replay }) {
    if (byId("director").ariaPressed === "true" && !field.directed) {
      toast(HAS_CAMERA);
    } else if (field.directed && byId("toast").textContent === HAS_CAMERA) {
      byId("toast").classList.remove("shown");
      setText(byId("toast"), "");
    }
    if (replay && !this.#wasReplay && !this.#spectator.result && !this.#spectator.isLive) {
      toast("The stream has ended. You are watching its replay.");
    }
    if (field.lacksRenderer && !this.#lackedRenderer) {
      toast("The game’s graphics did not load. Trying again…");
    }
    this.#wasReplay = replay;
    this.#lackedRenderer = field.lacksRenderer;
  }

  #updateAudience({ replay, live, t }) {
    const { count, delayS, edgeT, hello, status } = this.#spectator;
    const behindS = (delayS ?? 0) + (live ? 0 : (edgeT - t) / 1000);
    const replayText = hello.replay ? `Replay, ${spanText(edgeT / 1000)}` : "The stream has ended";
    // Without a connection, neither figure is known.
    const isOver = status === "stopped" || status === "closed";
    const isCurrent = !isOver && status !== "reconnecting";
    const behindText = isCurrent ? `${spanText(behindS)} behind` : "Not connected";
    setText(byId("watching"), count && isCurrent && !replay ? `${count} watching` : "");
    setText(byId("behind"), isOver ? "" : replay ? replayText : behindText);
  }

  #updateLabels({ sceneText }) {
    const { view, t, hello } = this.#spectator;
    const label = byId("view-label");
    Object.assign(label, { hidden: view === "all" || t === null, className: `side ${view}` });
    const side = SIDES.includes(view) && sideName(hello.manifest, view);
    setText(label, label.hidden ? "" : side ? `What ${side} sees` : "What both sides see");
    byId("scene-label").hidden = !sceneText;
    setText(byId("scene-label"), sceneText);
  }

  #updateButtons(field, controls) {
    const { view, paused, speed, status, highlights, hello } = this.#spectator;
    for (const button of byId("views").children) {
      button.hidden = !controls.views.includes(button.dataset.view);
      button.ariaPressed = button.dataset.view === view;
    }
    byId("pause").ariaLabel = paused || status === "ended" ? "Play" : "Pause";
    setText(byId("speed"), `${speed}×`);
    byId("speed").ariaLabel = `Speed ${speed}×`;
    byId("live").hidden = controls.replay;
    byId("live").ariaPressed = controls.live && status === "playing";
    byId("highlights").hidden = highlights.length === 0;
    byId("highlights").ariaPressed = controls.highlights;
    byId("director").ariaPressed = field.directed;
    byId("insets").ariaPressed = controls.insets;
    const download = byId("download");
    if (!download) return;
    download.hidden = !controls.replay;
    download.href = `${base}/api/battles/${encodeURIComponent(hello.battle)}/replay?view=${view}`;
  }
}
