// Everything that a spectator can ask for. Keys, buttons, the bar and the marks only call these.

import { byId } from "../elements.js";
import { isPlaced, MAX_BOARD_SIZE } from "../field/extent.js";
import { clockText } from "../words.js";
import { forgetStartingPoint, rememberView } from "./address.js";

const STEP_MS = 10_000;
const SPEEDS = [0.5, 1, 2, 4, 8];
// A fight is shown from just before its first hit, and keeps the camera until just after.
const RUN_UP_MS = 1500;
const STAY_MS = 4000;
const SLOW_JUMP_MS = 1000;

export class PlaybackControls {
  /** Whether the stream is over, so that all of it can be seen. */
  replay;
  /** Whether playback has stopped at the end of a clip, or at a finish within it. */
  clipEnded = false;
  #spectator;
  #field;
  #inset;
  #toast;
  #streamEnded = false;
  #soughtT = null;
  #jumpAskedAt = null;
  #visited = null;
  #clip = null;
  // While highlights or a clip play: `{ scenes, index, isClip }`. A scene is [fromT, untilT].
  #playlist = null;

  /** `toast(text)` shows a short message. */
  constructor(spectator, field, toast) {
    this.#spectator = spectator;
    this.#field = field;
    this.#inset = field.inset(byId("inset-picture"), byId("inset"));
    this.#toast = toast;
    this.replay = spectator.streamEnded;
    spectator.on("count", (count) => (this.#streamEnded ||= Boolean(count.stream_ended)));
    for (const answer of ["jump", "error"]) {
      spectator.on(answer, () => (this.#soughtT = this.#jumpAskedAt = null));
    }
  }

  /** The moment on screen, or the one asked for: two quick steps back must add up. */
  get t() {
    return this.#soughtT ?? this.#spectator.t ?? 0;
  }

  /** Whether the picture follows the stream. */
  get live() {
    const { isLive, result } = this.#spectator;
    return isLive && !result && !this.replay;
  }

  /** Whether a jump or a view has been waited for long enough to say so. */
  get loading() {
    return this.#jumpAskedAt !== null && performance.now() - this.#jumpAskedAt > SLOW_JUMP_MS;
  }

  /** What a reload should go on with. Its `t` is null if it should begin anew. */
  get saved() {
    const { insets, highlights } = this;
    const { paused, speed, result } = this.#spectator;
    if (this.live || this.clipEnded || result) return { t: null, insets };
    // A paused moment is kept exactly, since a board may have had another move in that second.
    const t = paused ? Math.ceil(this.t) : this.t - (this.t % 1000);
    return { t: this.#playlist ? null : t, insets, highlights, paused, speed };
  }

  restore({ insets = this.insets, paused, speed }) {
    this.#inset.enabled = insets;
    if (paused) this.#spectator.pause();
    if (speed) this.#spectator.setSpeed(speed);
  }

  get views() {
    const { hello, view } = this.#spectator;
    const open = this.replay ? [...hello.views, "all", "blue", "red"] : hello.views;
    // What both sides see gets a button only where a game asks for it.
    const offersPublic = hello.manifest.live_view === "public" || view === "public";
    return ["all", "blue", "red", "public"].filter(
      (name) => open.includes(name) && (name !== "public" || offersPublic),
    );
  }

  /** Whether the game is played on a board, where each mark is a move and not a place. */
  get isBoard() {
    const { manifest, map } = this.#spectator.hello;
    const isSmall = Math.max(map.width, map.height) <= MAX_BOARD_SIZE;
    return this.#field.fixed || manifest.maps === false || isSmall;
  }

  /** The mark last gone to while it lasts, or else the newest that has happened. */
  get mark() {
    const { marks } = this.#spectator;
    return marks[this.#visitedIndex(marks)] ?? marks.findLast(({ t }) => t <= this.t);
  }

  get insets() {
    return this.#inset.enabled;
  }

  /** Whether the highlights are playing. */
  get highlights() {
    return this.#playlist?.isClip === false;
  }

  /** Says which highlight or clip is playing; "" if none. */
  get sceneText() {
    if (!this.#playlist) return "";
    const { scenes, index, isClip } = this.#playlist;
    if (isClip) return `Clip, ${scenes[0].map(clockText).join(" to ")}`;
    return `Highlight ${index + 1} of ${scenes.length}`;
  }

  /** Moves on from a scene that is over. */
  update() {
    const { streamEnded, result } = this.#spectator;
    // Someone who is live hears of the end just before they see it, and must not be told early.
    if (this.live) forgetStartingPoint();
    else this.replay ||= streamEnded || this.#streamEnded;
    if (!this.#playlist || this.#soughtT !== null) return;
    const { scenes, index, isClip } = this.#playlist;
    if (result) {
      this.#playlist = null;
      this.clipEnded = isClip;
    } else if (this.t < scenes[index][1]) return;
    else if (index + 1 < scenes.length) this.#jumpTo(scenes[++this.#playlist.index][0]);
    else if (isClip) {
      this.#spectator.pause();
      this.#playlist = null;
      this.clipEnded = true;
    }
  }

  seek(t) {
    if (t >= this.#spectator.edgeT && !this.replay) return this.goLive();
    this.#leaveScenes();
    this.#jumpTo(t);
  }

  step(direction) {
    if (direction < 0 || !this.live) this.seek(this.t + direction * STEP_MS);
  }

  restart() {
    this.seek(-Infinity);
    this.#spectator.play();
  }

  goLive() {
    if (this.replay) return this.seek(Infinity);
    this.#leaveScenes();
    this.#soughtT = this.#visited = null;
    this.#field.direct(this.#field.directed);
    this.#jumpAskedAt ??= performance.now();
    this.#spectator.goLive();
  }

  playHighlights() {
    const { highlights } = this.#spectator;
    if (highlights.length === 0) this.#toast("Highlights open when the stream has ended");
    else this.#playScenes(highlights, false);
  }

  toggleHighlights() {
    if (this.highlights) this.#leaveScenes();
    else this.playHighlights();
  }

  playClip(fromT, untilT) {
    this.#clip = [fromT, untilT];
    this.repeatClip();
  }

  repeatClip() {
    this.#playScenes([this.#clip], true);
  }

  togglePause() {
    if (this.clipEnded) this.#leaveScenes();
    if (this.#spectator.status === "ended") this.restart();
    else if (this.#spectator.paused) this.#spectator.play();
    else this.#spectator.pause();
  }

  /** Steps through the speeds; `around` goes on from the fastest to the slowest. */
  changeSpeed(direction, { around = false } = {}) {
    const index = SPEEDS.indexOf(this.#spectator.speed) + direction;
    const speed = SPEEDS[around ? index % SPEEDS.length : index];
    if (speed > 1 && this.live) this.#toast("This is live: go back to play faster");
    else if (speed) this.#spectator.setSpeed(speed);
  }

  setView(view) {
    this.#jumpAskedAt ??= performance.now();
    this.#spectator.setView(view);
    rememberView(view, this.views.length > 1);
  }

  nextView() {
    const { views } = this;
    if (views.length === 1) this.#toast("The other views open when the game has ended");
    else this.setView(views[(views.indexOf(this.#spectator.wantedView) + 1) % views.length]);
  }

  /** Plays a fight from its run-up. A move is shown as made, and paused, for stepping through. */
  goToMark(mark) {
    this.#leaveScenes();
    if (this.#isMove(mark)) this.#spectator.pause();
    this.#jumpTo(this.#isMove(mark) ? mark.t : mark.t - RUN_UP_MS);
    this.#visited = mark;
    if (isPlaced(mark)) this.#field.visit(mark, mark.t - 2 * RUN_UP_MS, mark.t + STAY_MS);
  }

  stepMarks(direction) {
    const { marks } = this.#spectator;
    const mark = marks[this.#indexAfterStep(marks, direction)];
    if (mark) this.goToMark(mark);
    else if (marks.length === 0) this.#toast("No events yet");
    else this.#toast(direction < 0 ? "No earlier event" : "No later event");
  }

  direct(directed) {
    this.#field.direct(directed);
  }

  /** Takes the camera from the Director, and calls `move` with it. */
  moveCamera(move) {
    this.#field.direct(false);
    move(this.#field.camera);
  }

  toggleInsets() {
    this.#inset.enabled = !this.#inset.enabled;
    this.#toast(`The second picture is ${this.#inset.enabled ? "on" : "off"}`);
  }

  swapPictures() {
    this.#field.swapPictures();
  }

  #jumpTo(t) {
    const { startT, edgeT } = this.#spectator;
    this.#visited = null;
    this.#field.direct(this.#field.directed);
    this.#soughtT = Math.min(Math.max(t, startT), edgeT);
    this.#jumpAskedAt ??= performance.now();
    this.#spectator.seek(Math.ceil(this.#soughtT));
  }

  #playScenes(scenes, isClip) {
    this.#playlist = { scenes, index: 0, isClip };
    this.clipEnded = false;
    this.#field.direct(true);
    this.#spectator.play();
    this.#jumpTo(scenes[0][0]);
  }

  #leaveScenes() {
    this.#playlist = null;
    this.clipEnded = false;
    forgetStartingPoint();
  }

  #isMove(mark) {
    return this.#field.fixed || "label" in mark;
  }

  #indexAfterStep(marks, direction) {
    const visited = this.#visitedIndex(marks);
    if (visited >= 0) return visited + direction;
    const newest = marks.findLastIndex(({ t }) => t <= this.t);
    // The newest move is on the board already, but the newest fight can be seen again.
    if (direction < 0) return newest > 0 && this.#isMove(marks[newest]) ? newest - 1 : newest;
    return this.live ? newest : newest + 1;
  }

  #visitedIndex(marks) {
    const visited = this.#visited;
    if (!visited || this.t > visited.t + (this.#isMove(visited) ? 1 : STAY_MS)) return -1;
    return marks.findIndex((mark) =>
      ["t", "x", "y", "kind", "label"].every((field) => mark[field] === visited[field]),
    );
  }
}
