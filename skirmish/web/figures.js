// Soldiers and creatures. Each is drawn facing east, with its feet at the origin.

import { GOLD, INK, LIVERY, SHADE, STEEL, WOOD, gauge, oval, placed, shape, sign } from "./brush.js";

const SKIN = "#f2c9a0";

// A pose is {side, step, swing}: `step` runs from -1 to 1 in a walk, `swing` from 0 to 1 in a blow.
const FIGURES = {
  footman: { width: 7, height: 24, draw: drawFootman },
  archer: { width: 7, height: 24, draw: drawArcher },
  pikeman: { width: 7, height: 24, draw: drawPikeman },
  knight: { width: 11, height: 33, draw: drawKnight },
  cannon: { width: 11, height: 21, draw: drawCannon },
  wolf: { width: 8, height: 16, draw: drawWolf },
  ogre: { width: 13, height: 38, draw: drawOgre },
};

export const FEET_Y = 4;

// Stamping a figure is many times quicker than drawing it, so each pose is drawn once.
const STAMP = { left: -20, top: -44, width: 54, height: 54 };
const stamps = new Map();

export function drawFigure(ctx, { id = 0, kind, side, facing = 1, fighting, health = 100 }, { t = 0, moving, fallen } = {}) {
  const beat = t + (id % 997); // so that an army is not in step
  const step = moving && !fighting ? Math.round(Math.sin(beat / 75) * 2) / 2 : 0;
  const swing = fighting ? Math.round(Math.max(0, Math.sin(beat / 160)) ** 3 * 4) / 4 : 0;
  const { a, b } = ctx.getTransform();
  const resolution = [1.5, 3].find((enough) => enough >= Math.hypot(a, b)) ?? 6;
  const { width, height } = FIGURES[kind];
  ctx.translate(0, FEET_Y);
  ctx.scale(facing, 1);
  ctx.drawImage(stamp(kind, { side, step, swing, fallen }, resolution), STAMP.left, STAMP.top, STAMP.width, STAMP.height);
  ctx.scale(facing, 1);
  if (health < 100) gauge(ctx, -height - 2, width * 1.7, health, side ? LIVERY[side].light : GOLD);
}

function stamp(kind, pose, resolution) {
  const key = [kind, resolution, ...Object.values(pose)].join();
  if (!stamps.has(key)) {
    const { width, draw } = FIGURES[kind];
    const canvas = Object.assign(document.createElement("canvas"), { width: STAMP.width * resolution, height: STAMP.height * resolution });
    const ctx = canvas.getContext("2d");
    ctx.scale(resolution, resolution);
    ctx.translate(-STAMP.left, -STAMP.top);
    if (!pose.fallen) sign(ctx, pose.side, 0, 0, width, width / 2, SHADE, LIVERY[pose.side]?.main, 1);
    ctx.translate(0, -Math.abs(pose.step));
    draw(ctx, pose);
    stamps.set(key, canvas);
  }
  return stamps.get(key);
}

function drawLegs(ctx, places, y, data, color, width, step) {
  places.forEach((x, n) => placed(ctx, x, y, step * (n % 2 ? 0.6 : -0.6), () => shape(ctx, data, null, color, width)));
}

function drawBody(ctx, side, headgear = STEEL) {
  shape(ctx, "M-4.4-3.6l.8-8q3.6-2.4 7.2 0l.8 8q-4.4 1.6-8.8 0z", LIVERY[side].main);
  shape(ctx, "M-3.8-6.4h7.6", null, LIVERY[side].dark, 1.2);
  oval(ctx, 0.3, -15, 3.5, 3.5, SKIN, INK);
  oval(ctx, 2.1, -14.4, 0.5, 0.6, INK);
  shape(ctx, side === "blue" ? "M-4.8-15.6l1.1-.9a4 4.2 0 0 1 8 0l1.1.9z" : "M-3.8-13.5v-3l4-6.5l4 7.2h-5l-1 2.3z", headgear);
}

function drawMan(ctx, { side, step, swing }, headgear) {
  drawLegs(ctx, [-1.6, 1.6], -4.5, "M0 0v4h.8", "#3a2f2c", 2.1, step);
  ctx.translate(swing * 2, 0);
  drawBody(ctx, side, headgear);
}

function drawShield(ctx, side, x, y) {
  sign(ctx, side, x, y, 3.7, 4, LIVERY[side].dark, INK);
  sign(ctx, side, x, y, 1.4, 1.5, LIVERY[side].light);
}

function drawFootman(ctx, pose) {
  drawMan(ctx, pose);
  placed(ctx, 4.6, -8, 0.3 + pose.swing * 1.6, () => {
    shape(ctx, "M-1-1.5v-9l1-2l1 2v9z", "#fff", INK, 0.6);
    shape(ctx, "M-2.3-1.3h4.6M0-1v2.6", null, "#b8862f", 1.2);
  });
  drawShield(ctx, pose.side, -2, -7.5);
}

function drawArcher(ctx, pose) {
  shape(ctx, "M-6.5-14l2.3-1l3 8l-2.5 1z", WOOD);
  drawMan(ctx, { ...pose, swing: 0 }, LIVERY[pose.side].dark);
  placed(ctx, 4.5 + pose.swing, -9.5, -pose.swing * 0.4, () => {
    shape(ctx, "M0-7.5v15", null, "#f5ecd5", 0.5);
    shape(ctx, "M0-7.5q7 7.5 0 15", null, INK, 2.2);
    shape(ctx, "M0-7.5q7 7.5 0 15", null, "#d79a4e", 1.1);
  });
}

function drawSpear(ctx) {
  shape(ctx, "M0 7v-25", null, INK, 1.9);
  shape(ctx, "M0 7v-25", null, "#c9975a", 0.9);
  shape(ctx, "M-1.5-18l1.5-6l1.5 6l-1.5 1.5z", "#fff", INK, 0.6);
}

function drawPikeman(ctx, pose) {
  drawMan(ctx, pose);
  placed(ctx, 4, -8, 0.2 + Math.min(1, pose.swing * 6) * 1.25, () => drawSpear(ctx));
  oval(ctx, 4, -8, 1.3, 1.3, SKIN, INK, 0.6);
}

function drawKnight(ctx, { side, step, swing }) {
  const coat = side === "blue" ? "#f1ede2" : "#4b3a36";
  drawLegs(ctx, [-7, -4.5, 4, 6.5], -6, "M0 0v5.5", side === "blue" ? "#b9b4a8" : "#2c2220", 2.1, step);
  shape(ctx, "M-9-12q-5 1-4.5 8q3-2 4.5-5z", INK);
  shape(ctx, "M3-12l4-8l1-2.5l1.5 2.3l5.5 5l-1.5 2.4l-4-1.5l-1 7z", coat);
  shape(ctx, "M-9.5-4.5q-1.5-9 4-9h9q5.5 1 5 9l-3-1.3l-3 1.3l-3-1.3l-3 1.3l-3-1.3z", LIVERY[side].dark);
  sign(ctx, side, -5.5, -9, 1.6, 1.6, LIVERY[side].light);
  placed(ctx, -0.5, -8.5, 0, () => {
    drawBody(ctx, side);
    shape(ctx, "M0-20.5q-3-5-7-1q3-1 6 2z", GOLD, INK, 0.6);
    placed(ctx, 3 + swing * 5, -7, 1 + swing * 0.6, () => drawSpear(ctx));
    drawShield(ctx, side, -1.5, -7.5);
  });
}

function drawCannon(ctx, { side, step }) {
  placed(ctx, -10, 0, 0, () => {
    ctx.scale(0.85, 0.85);
    drawMan(ctx, { side, step, swing: 0 }, LIVERY[side].dark);
  });
  shape(ctx, "M-9-1l9-8l3 3l-10 6z", WOOD);
  placed(ctx, 1, -9, -0.3, () => {
    shape(ctx, "M-5-3.6l16 1v-.9h2.2v7h-2.2v-.9l-16 1a3.6 3.6 0 0 1 0-7.2z", "#3c4350");
    shape(ctx, "M-5-1.9l15 .6", null, "#8993a3", 0.9);
    shape(ctx, "M6-2.4v4.8", null, LIVERY[side].main, 1.8);
  });
  placed(ctx, 1, -4.5, step * 0.5, () => {
    oval(ctx, 0, 0, 4.8, 4.8, "#b98247", INK);
    shape(ctx, "M-4.5 0h9M0-4.5v9M-3-3l6 6M-3 3l6-6", null, "#5d4028", 0.7);
    sign(ctx, side, 0, 0, 1.7, 1.7, LIVERY[side].main, INK, 0.5);
  });
}

function drawWolf(ctx, { step, swing }) {
  ctx.translate(swing * 4, -swing * 2);
  drawLegs(ctx, [-5, -3, 2.5, 4.5], -4.5, "M0 0v4.2", "#4c515c", 1.5, step);
  shape(ctx, "M-6-8.5q5-1 9-2l2-2l.5-2.5l2 2.3l2 1.7l3 1l-1 2l-4 .5l-2.5 4h-11l-.6-2q-2 2-5.4 1q2-3.5 6-4z", "#9096a1");
  shape(ctx, "M3-4.3l3.5-4.4l4-.4", null, "#dfe2e6", 1);
  oval(ctx, 8, -10.8, 0.6, 0.5, GOLD);
}

function drawOgre(ctx, { step, swing }) {
  const hide = "#a89a62";
  drawLegs(ctx, [-4, 4], -8, "M0 0v6h1.5", "#756a42", 5, step * 0.6);
  shape(ctx, "M-10-9q-5-18 7-20h6q10 3 7 20z", hide);
  oval(ctx, 2, -15, 5.5, 5, "#c9bd86");
  shape(ctx, "M-10.3-10h20.6l-1 5l-4-1.5l-4 3l-5-2.5l-5 1.5z", "#5d4028");
  oval(ctx, 4, -29, 5.5, 5, hide, INK);
  shape(ctx, "M3-26l.7-3l1.2 3zM7-26l.8-3l1 3z", "#fff", INK, 0.4);
  shape(ctx, "M3.5-31.3l2 .7M7.3-30.6l1.5-.7", null, INK, 1);
  placed(ctx, -5, -22, -0.5 + swing * 1.5, () => {
    shape(ctx, "M8 6l13-13a3.6 3.6 0 0 1 4.5 5l-16 10z", WOOD);
    shape(ctx, "M-2-2.5q6 1 12.5 6.5a2.8 2.8 0 0 1-3 4.5q-7-2-11-6.5z", hide);
  });
}
