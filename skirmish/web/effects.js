// What events look like. Each is drawn around its place, with `age` running from 0 to 1.

import { GOLD, INK, LIVERY, oval, placed, shape, sign } from "./brush.js";
import { drawFigure } from "./figures.js";

export const EFFECTS = {
  arrow: { draw: drawArrow },
  cannon_shot: { draw: drawCannonShot },
  blast: { ms: 900, draw: drawBlast },
  hit: { ms: 220, draw: drawSpark },
  castle_hit: { ms: 500, draw: drawChips },
  fall: { ms: 1300, draw: drawFall },
  claim: { ms: 900, draw: drawRipple },
};

/** Calls `draw` where a missile now is, turned along its arc. */
function inFlight(ctx, { x, y, to }, age, loft, draw) {
  const [across, down] = [to[0] - x, to[1] - y];
  const rise = 4 * loft * Math.hypot(across, down);
  placed(ctx, across * age, down * age - 8 - rise * age * (1 - age), Math.atan2(down - rise * (1 - 2 * age), across), draw);
}

function drawArrow(ctx, event, age) {
  inFlight(ctx, event, age, 0.16, () => {
    shape(ctx, "M-16 0h10", null, "rgb(255 255 255 / 0.35)", 1);
    shape(ctx, "M-6 0h10", null, "#33261a", 0.9);
    shape(ctx, "M3-1.2l3 1.2l-3 1.2zM-7-1.2l2.5 1.2l-2.5 1.2z", "#fff", null);
  });
}

function drawCannonShot(ctx, event, age) {
  const [across, down] = [event.to[0] - event.x, event.to[1] - event.y];
  const muzzle = Math.sign(across) * 16;
  for (const n of [0, 1, 2]) {
    const size = 3 + age * (8 - 2 * n);
    oval(ctx, muzzle * (1 + n * 0.3 + age / 3), -10 - n - age * 5, size, size, `rgb(240 238 230 / ${0.75 * (1 - age)})`);
  }
  if (age < 0.14) oval(ctx, muzzle * 1.2, -10, 7, 4.5, "#fff3b8", "#ff9a2e", 2);
  oval(ctx, across * age, down * age + 3, 3, 1.4, "rgb(0 0 0 / 0.25)");
  inFlight(ctx, event, age, 0.28, () => {
    shape(ctx, "M0-2l-15 2l15 2z", "rgb(255 200 110 / 0.55)", null);
    oval(ctx, 0, 0, 2.6, 2.6, "#2b303b", INK);
  });
}

function drawBlast(ctx, _event, age) {
  const spread = 1 - (1 - age) ** 4;
  ctx.globalAlpha = 1 - age;
  oval(ctx, 0, 2, 13, 7, "rgb(40 28 18 / 0.6)");
  oval(ctx, 0, 2, 28 * spread, 17 * spread, null, "#fff0c4", 2.5 * (1 - age));
  for (let n = 0; n < 7; n++) {
    const size = 3 + 5 * spread;
    oval(ctx, Math.cos(n * 0.9) * 13 * spread, Math.sin(n * 0.9) * 7 * spread - 14 * age, size, size, age < 0.2 ? "#ff9a2e" : "#6f6862");
  }
  if (age < 0.3) oval(ctx, 0, -4, 13 * (1 - age * 3), 13 * (1 - age * 3), "#fff3b8");
}

function drawSpark(ctx, { x, y }, age) {
  placed(ctx, 0, -6, x + y, () => {
    ctx.scale(0.5 + age, 0.5 + age);
    ctx.globalAlpha = 1 - age ** 2;
    shape(ctx, "M0-5l1 4l4 1l-4 1l-1 4l-1-4l-4-1l4-1z", "#fffbe6", GOLD, 0.5);
  });
}

function drawChips(ctx, { weight }, age) {
  ctx.globalAlpha = 1 - age;
  ctx.translate(((weight * 37) % 60) - 30, ((weight * 11) % 24) - 8);
  oval(ctx, 0, 0, 3 + 6 * age, 3 + 6 * age, "rgb(240 232 212 / 0.7)");
  for (const n of [-1, 0.3, 1]) oval(ctx, n * 12 * age, 30 * age * (age - 0.7), 1.3, 1.1, "#6f6a60");
}

function drawFall(ctx, { of: kind, side, x }, age) {
  ctx.globalAlpha = 0.9 * (1 - age);
  ctx.rotate(Math.min(1, age * 5) * (x % 2 ? 1.5 : -1.5));
  drawFigure(ctx, { kind, side }, { fallen: true });
}

function drawRipple(ctx, { side }, age) {
  ctx.globalAlpha = 1 - age;
  sign(ctx, side, 0, 3, 36 + 40 * age, 24 + 27 * age, null, LIVERY[side].light, 3);
}
