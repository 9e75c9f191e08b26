// Follows a whole cup: the match on air, and between matches the bracket.

import { keepFresh } from "./refresh.js";

// A spectator plays a little behind the stream, and wants a moment to see who won.
const LINGER_MS = 8000;
const PAGE_MS = 8000;
const ZOOM = { least: 0.9, most: 2.2 };

const board = document.getElementById("board");
const onAir = document.getElementById("on-air");
const frame = onAir.querySelector("iframe");
let shown = null;
let lingering = null;

function streams() {
  return [...document.getElementById("streams").children];
}

function follow() {
  const same = streams().find(({ dataset }) => dataset.url === shown?.url);
  if (same || !shown) tune(same ?? streams()[0]);
  else lingering ??= setTimeout(moveOn, LINGER_MS);
  fit();
}

function moveOn() {
  tune(streams().find(({ dataset }) => dataset.match === shown.match) ?? streams()[0]);
}

function tune(stream) {
  clearTimeout(lingering);
  lingering = null;
  if (stream?.dataset.url !== shown?.url) {
    if (stream) frame.src = `${stream.dataset.url}?embed=1`;
    else frame.removeAttribute("src");
  }
  shown = stream ? { ...stream.dataset } : null;
  onAir.hidden = !stream;
  if (stream) document.getElementById("caption").replaceChildren(...stream.cloneNode(true).childNodes);
}

function fit() {
  const stage = document.getElementById("stage");
  const drawing = document.getElementById("drawing");
  drawing.style.zoom = 1;
  const across = stage.clientWidth / drawing.offsetWidth;
  const down = Math.max(ZOOM.least, stage.clientHeight / drawing.offsetHeight);
  drawing.style.zoom = Math.min(ZOOM.most, across * 0.98, down * 0.98);
}

/** A bracket too tall to read at once is shown a screen at a time. */
function turnPage() {
  const stage = document.getElementById("stage");
  const atEnd = stage.scrollTop + stage.clientHeight >= stage.scrollHeight - 2;
  stage.scrollTo({ top: atEnd ? 0 : stage.scrollTop + stage.clientHeight * 0.85, behavior: "smooth" });
}

keepFresh(board, follow);
addEventListener("resize", fit);
document.fonts.ready.then(fit);
setInterval(turnPage, PAGE_MS);
