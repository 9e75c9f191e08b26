// Loads a game's renderer, and stands the plain one in for whatever it lacks or breaks.

import { Extent } from "./extent.js";
import { plainRenderer } from "./plain.js";

const DEFAULT_SCREEN = { width: 320, height: 180 };
const COLORS = Object.freeze({ blue: "#5aa9ff", red: "#ff6f5e", neutral: "#cfc7b0" });

export const emptyScene = () => ({
  entities: new Map(),
  state: {},
  view: "all",
  t: 0,
  scale: 1,
  bounds: { left: 0, top: 0, right: 0, bottom: 0 },
  colors: COLORS,
});

/** Gives the members of `fallback`, each from `own` until that one throws. */
export function guarded(own, fallback) {
  const members = { ...fallback };
  for (const name of Object.keys(fallback)) {
    if (typeof own?.[name] !== "function") continue;
    members[name] = (...values) => {
      try {
        return own[name](...values);
      } catch (error) {
        console.error(`The renderer's ${name} failed, and is no longer used.`, error);
        members[name] = fallback[name];
        return fallback[name](...values);
      }
    };
  }
  return members;
}

export async function loadRenderer({ renderer: url, map, manifest, players }) {
  const given = { map: map ?? {}, manifest: manifest ?? {}, players: players ?? {} };
  let own = {};
  try {
    if (url) own = (await (await import(url)).default(given)) ?? {};
  } catch (error) {
    console.error(`The renderer ${url} did not load; plain shapes stand in.`, error);
  }
  const extent = new Extent(given.map, own.size, given.manifest.map_size);
  const screen = given.manifest.screen ?? DEFAULT_SCREEN;
  const plain = { ...plainRenderer({ ...given, screen, extent }), controls: () => null };
  return Object.assign(guarded(own, plain), {
    extent,
    screen,
    fixed: own.camera === "fixed",
    drawsUnplaced: Boolean(own.drawOverlay),
  });
}
