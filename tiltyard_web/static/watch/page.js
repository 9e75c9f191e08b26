// The watch page: joins a battle, and keeps the page's parts up to date.

import { Battlefield } from "../battlefield.js";
import { byId } from "../elements.js";
import { asked, rememberPlayback, rememberView } from "./address.js";
import { listenForInput } from "./keys-and-buttons.js";
import { join } from "./join.js";
import { Marks } from "./marks.js";
import { Message } from "./message.js";
import { NextGame } from "./next-game.js";
import { Panel, toast } from "./panel.js";
import { reportState } from "./parent-page.js";
import { PlaybackControls } from "./playback-controls.js";
import { showPlayers, updateScoreboard } from "./scoreboard.js";
import { keepScreenOn, showControlsOnInput } from "./screen.js";
import { setUpDialogs } from "./share.js";
import { TextView } from "./text-view.js";
import { Timeline } from "./timeline.js";

const UPDATE_MS = 100;

const viewer = byId("viewer");
const { battle } = viewer.dataset;

/** `field`, `controls` and `nextGame` are null until the spectator has been let in. */
export const page = {
  spectator: null,
  field: null,
  controls: null,
  nextGame: null,
  message: new Message(),
};

let parts = null;

const hasPicture = ({ t, status }) => t !== null && status !== "stopped" && status !== "closed";

async function build(spectator) {
  const { hello } = spectator;
  showPlayers(hello);
  viewer.classList.remove("not-joined");
  page.nextGame = new NextGame(spectator);
  spectator.on("stopped", ({ reason }) => (page.message.stopReason = reason));
  spectator.on("preparing", () => (page.message.preparing = true));
  spectator.on("jump", () => (page.message.preparing = false));
  const textView = new TextView(spectator);
  const panel = new Panel(spectator);
  // A replay or a clip should not begin while the renderer is still loading.
  if (hello.replay || !spectator.isLive) spectator.pause();
  const field = await Battlefield.create(byId("battlefield"), hello);
  spectator.play();
  field.show(spectator);
  field.minimap(byId("minimap"));
  const controls = new PlaybackControls(spectator, field, toast);
  // Only once there is a picture is it known how long the battle is.
  if (spectator.t !== null) playAsAsked(controls);
  else spectator.addEventListener("jump", () => playAsAsked(controls), { once: true });
  Object.assign(page, { field, controls });
  parts = {
    textView,
    panel,
    timeline: new Timeline(spectator, controls),
    marks: new Marks(spectator, controls),
  };
  // The labels must change in the same animation frame as the picture.
  for (const change of ["jump", "status"]) {
    spectator.on(change, () => requestAnimationFrame(update));
  }
}

function playAsAsked(controls) {
  const fromMs = asked.fromMs ?? 0;
  if (asked.highlights || asked.resume.highlights) controls.playHighlights();
  else if (asked.untilMs > fromMs) controls.playClip(fromMs, asked.untilMs);
  controls.restore(asked.resume);
}

function update() {
  const { spectator, field, controls, nextGame, message } = page;
  viewer.dataset.status = spectator.status;
  controls?.update();
  nextGame?.update();
  updateScoreboard(spectator);
  const loading = !parts && spectator.status === "playing";
  message.update(loading ? { status: "connecting" } : spectator, controls, nextGame?.inMs ?? null);
  reportState(battle, spectator, Boolean(controls?.highlights));
  if (!parts) return;
  byId("playback").inert = byId("sidebar").inert = !hasPicture(spectator);
  const { entities, state } = spectator.world;
  const asText =
    hasPicture(spectator) && field.blank && entities.size + Object.keys(state).length > 0;
  const noCamera = field.fixed || asText;
  viewer.classList.toggle("no-camera", noCamera);
  viewer.classList.toggle("no-sidebar", noCamera && spectator.marks.length === 0);
  parts.panel.update(field, controls);
  parts.textView.update(asText);
  parts.timeline.update();
  parts.marks.update();
  rememberView(spectator.wantedView);
  if (spectator.t !== null) rememberPlayback(controls.saved);
}

join(battle, (attempt) => (page.spectator = attempt)).then((joined) => joined && build(joined));
setInterval(update, UPDATE_MS);
listenForInput(viewer, page, () => hasPicture(page.spectator), update);
viewer.querySelector('[data-action="fullScreen"]').hidden = !document.fullscreenEnabled;
setUpDialogs(viewer);
showControlsOnInput(viewer);
keepScreenOn();
