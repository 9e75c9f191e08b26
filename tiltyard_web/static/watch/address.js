// The page's own address: what it asks for, and keeping it true so that a reload returns here.

import { base } from "../base.js";

// These say where in one battle to begin.
const STARTING_POINT = ["t", "end", "highlights"];

const query = new URLSearchParams(location.search);
let rememberedAt = -Infinity;

function milliseconds(name) {
  const ms = Number(query.get(name) || NaN) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : null;
}

export const asked = {
  view: query.get("view"),
  fromMs: milliseconds("t"),
  /** What `rememberPlayback` was given before a reload. */
  resume: history.state ?? {},
  untilMs: milliseconds("end"),
  highlights: query.get("highlights") === "1",
  nextGame: query.get("next") !== "0",
};

function withQuery(path, parameters) {
  return path + (String(parameters) && `?${parameters}`);
}

/** This page for another battle, with the same view and form. */
export function addressOf(battle) {
  const kept = new URLSearchParams(query);
  for (const name of STARTING_POINT) kept.delete(name);
  return withQuery(`${base}/watch/${encodeURIComponent(battle)}`, kept);
}

/** The public view is kept only if it was chosen: otherwise a wider one may open later. */
export function rememberView(view, isChosen = false) {
  if ((view === "public" && !isChosen) || view === (query.get("view") ?? "all")) return;
  query.set("view", view);
  history.replaceState(history.state, "", withQuery(location.pathname, query));
}

/** `state.t` is null while a reload should begin as the address says. */
export function rememberPlayback(state) {
  // Safari allows a page only so many changes of its history.
  if (performance.now() - rememberedAt < 500) return;
  if (JSON.stringify(state) === JSON.stringify(history.state)) return;
  rememberedAt = performance.now();
  history.replaceState(state, "");
}

export function forgetStartingPoint() {
  if (!STARTING_POINT.some((name) => query.has(name))) return;
  for (const name of STARTING_POINT) query.delete(name);
  history.replaceState(history.state, "", withQuery(location.pathname, query));
}
