// Castles and mines, each drawn around the origin.

import { GOLD, INK, LIVERY, SHADE, WOOD, gauge, oval, paint, placed, polygon, shape, sign } from "./brush.js";

const STONE = { light: "#ded8c6", plain: "#c2bba9", dark: "#9a9488" };

export function drawCastle(ctx, { side, health }, t) {
  const livery = LIVERY[side];
  oval(ctx, 6, 18, 50, 15, SHADE);
  if (health === 0) {
    shape(ctx, "M-40 20v-22l6-5l4 7l6-2v10l9-3l3-20l8 4l5-9l8 12l3 15l10 3l3-13l7 3l8-8v28q-40 9-80 0z", STONE.dark);
    shape(ctx, "M-26 24l5-9l9 2l4 8zM4 25l4-10l11-1l5 10z", STONE.plain);
    for (const x of [-22, 2, 26]) drawFire(ctx, x, 8, t);
    return;
  }
  shape(ctx, "M-30 0v-20h60v20z", STONE.dark);
  placed(ctx, 0, -2, 0, () => {
    ctx.scale(1.35, 1.25);
    drawTower(ctx, side);
  });
  shape(ctx, "M-30 22v-27h6v4h5v-4h6v4h5v-4h5.5v4h5v-4h5.5v4h5v-4h6v4h5v-4h6v27z", STONE.plain);
  shape(ctx, "M-20 6h6M-17 12h7M12 8h7M14 15h5M-20 17h4", null, STONE.dark);
  shape(ctx, "M-7 22v-10a7 7 0 0 1 14 0v10z", "#4a3322");
  shape(ctx, "M-3.5 22v-15.5M0 22v-17M3.5 22v-15.5M-7 13h14M-7 18h14", null, "#23190f", 0.6);
  for (const x of [-31, 31]) placed(ctx, x, 23, 0, () => drawTower(ctx, side));
  sign(ctx, side, 0, -17, 5, 5, livery.main, INK);
  sign(ctx, side, 0, -17, 1.8, 1.8, livery.light);
  placed(ctx, 0, -58, 0, () => drawBanner(ctx, side, 16, t));
  [[-20, -2], [30, -8], [6, -26]].forEach(([x, y], n) => health < 70 - 22 * n && drawFire(ctx, x, y, t));
  if (health < 100) gauge(ctx, 31, 64, health, livery.main);
}

/** Blue builds round towers with domes; Red builds square ones with spires. */
function drawTower(ctx, side) {
  const { main, dark } = LIVERY[side];
  if (side === "blue") {
    shape(ctx, "M-10 0v-30h20v30q-10 4-20 0z", STONE.light);
    shape(ctx, "M4 1.3v-31h5.6v29.5z", STONE.plain, null);
    shape(ctx, "M-12-29q-1-13 12-18q13 5 12 18q-12 4-24 0z", main);
    shape(ctx, "M.5-46.3q12 5 11 17l-7 1.5q2-11-4-18.5z", dark, null);
  } else {
    shape(ctx, "M-10 1v-31h20v31z", STONE.light);
    shape(ctx, "M4 .6v-30h5.6v30z", STONE.plain, null);
    shape(ctx, "M-13-28l13-22l13 22z", main);
    shape(ctx, "M0-49l12.2 20.6h-8z", dark, null);
  }
  shape(ctx, "M-2.5-17v-4.5a1.5 1.5 0 0 1 3 0v4.5z", INK, null);
}

export function drawMine(ctx) {
  oval(ctx, 3, 5, 22, 7, SHADE);
  shape(ctx, "M-20 6l4-13l8-9l11-2l10 7l7 17q-20 5-40 0z", "#8b8378");
  shape(ctx, "M-19.3 5.7l3.7-12.5l7.8-8.7l10-1.9l-9 10l-3 14.5z", "#b0a796", null);
  shape(ctx, "M-6 8v-12h12v12z", "#231a16", null);
  shape(ctx, "M-8 8.5v-12h-1v-2.6h18v2.6h-1v12h-2.5v-12h-11v12z", WOOD);
  shape(ctx, "M-14-3l2-2.5l2 2l-2 2zM7-12l2.5-1l1 2.5l-2.5 1zM9 11l2-5l4-2l4 3l2 4zM-17 11l2-3l3 .5l1 2.5z", GOLD, "#8a5f16", 0.6);
}

/** What can change at a mine. The mine itself is part of the ground. */
export function drawClaim(ctx, { side, claimant, claim }, t) {
  if (side) {
    sign(ctx, side, 0, 3, 36, 24, null, LIVERY[side].main, 1.4);
    placed(ctx, 2, -17, 0, () => drawBanner(ctx, side, 20, t));
  }
  if (claimant) gauge(ctx, 17, 32, claim + 25 * (1 - claim / 100), LIVERY[claimant].main);
}

export function drawBanner(ctx, side, height, t) {
  const wave = Math.sin(t / 260) * 1.4;
  const fly = side === "blue" ? [[14, wave], [16, 4 + wave], [14, 8 + wave]] : [[17, wave], [12, 4 + wave], [17, 8 + wave]];
  ctx.translate(0, -height);
  paint(ctx, polygon([0, 0], [0, height]), null, INK, 1.2);
  paint(ctx, polygon([0, 0], [7, -wave / 2], ...fly, [7, 8 - wave / 2], [0, 8]), LIVERY[side].main, INK, 0.7);
  sign(ctx, side, 6.5, 4 - wave / 2, 2, 2, "#fff");
}

function drawFire(ctx, x, y, t) {
  for (let n = 0; n < 4; n++) {
    const age = (t / 1800 + n / 4 + Math.abs(x) / 7) % 1;
    oval(ctx, x + age * 12, y - 8 - age * 34, 3 + age * 7, 3 + age * 6, `rgb(50 48 52 / ${0.5 * (1 - age)})`);
  }
  placed(ctx, x, y, Math.sin(t / 90 + x) * 0.12, () => {
    ctx.scale(1, 1 + Math.sin(t / 70 + x) * 0.15);
    shape(ctx, "M-4 0q-3-6 1-9q0 3 1.5 3q-1-6 3-9q0 5 3 8q2 4-.5 7z", "#ff8a2b", null);
    shape(ctx, "M-2 0q-1-4 2-7q4 4 2 7z", "#ffe07a", null);
  });
}
