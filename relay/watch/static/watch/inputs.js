// Which key and which button does what.

import { byId } from "../elements.js";
import { isPageKey } from "../field/gestures.js";

const ZOOM_STEP = 1.4;
const PAN_STEP = 0.2;

const pan = (across, down) => (remote) =>
  remote.moveCamera((camera) => camera.nudge(across * PAN_STEP, down * PAN_STEP));

// A button names its action in `data-action`.
const ACTIONS = {
  back: (remote) => remote.step(-1),
  forward: (remote) => remote.step(1),
  restart: (remote) => remote.restart(),
  live: (remote) => remote.goLive(),
  pause: (remote) => remote.togglePause(),
  slower: (remote) => remote.changeSpeed(-1),
  faster: (remote) => remote.changeSpeed(1),
  nextSpeed: (remote) => remote.changeSpeed(remote.live ? -1 : 1, { around: true }),
  nextView: (remote) => remote.nextView(),
  nextMark: (remote) => remote.stepMarks(1),
  previousMark: (remote) => remote.stepMarks(-1),
  direct: (remote, button) => remote.direct(button?.ariaPressed !== "true"),
  zoomIn: (remote) => remote.moveCamera((camera) => camera.zoomBy(ZOOM_STEP)),
  zoomOut: (remote) => remote.moveCamera((camera) => camera.zoomBy(1 / ZOOM_STEP)),
  wholeMap: (remote) => remote.moveCamera((camera) => camera.fit()),
  panLeft: pan(-1, 0),
  panRight: pan(1, 0),
  panUp: pan(0, -1),
  panDown: pan(0, 1),
};

// These need no battle.
const PAGE_ACTIONS = {
  share: () => byId("share").showModal(),
  help: () => byId("help").showModal(),
  fullScreen: () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen(),
};

const KEYS = new Map(
  Object.entries({
    arrowleft: "back",
    arrowright: "forward",
    home: "restart",
    l: "live",
    end: "live",
    " ": "pause",
    "<": "slower",
    ">": "faster",
    f: "nextView",
    n: "nextMark",
    "shift n": "previousMark",
    d: "direct",
    "+": "zoomIn",
    "=": "zoomIn",
    "-": "zoomOut",
    m: "wholeMap",
    "shift arrowleft": "panLeft",
    "shift arrowright": "panRight",
    "shift arrowup": "panUp",
    "shift arrowdown": "panDown",
    s: "share",
    "?": "help",
  }),
);

function actionOfKey(event) {
  // On a keyboard of another script, a letter is known by its place.
  const foreign = /^\p{L}$/u.test(event.key) && !/^[a-z]$/i.test(event.key);
  const key = (foreign ? event.code.replace("Key", "") : event.key).toLowerCase();
  if (key === " " && event.target.closest("button, summary")) return undefined;
  return (event.shiftKey && KEYS.get(`shift ${key}`)) || KEYS.get(key);
}

/** `currentRemote()` gives the remote, or null while there is no picture to control. */
export function listenForInput(viewer, currentRemote) {
  const act = (action, button) => {
    const remote = currentRemote();
    if (action in PAGE_ACTIONS) PAGE_ACTIONS[action]();
    else if (remote) ACTIONS[action](remote, button);
  };
  addEventListener("keydown", (event) => {
    const action = isPageKey(event) && actionOfKey(event);
    if (!action) return;
    event.preventDefault();
    act(action);
  });
  viewer.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action], [data-view]");
    if (!button) return;
    if (button.dataset.view) currentRemote()?.setView(button.dataset.view);
    else act(button.dataset.action, button);
    // After a click, Space should pause, and not press the same button again.
    if (event.detail > 0) button.blur();
  });
}
