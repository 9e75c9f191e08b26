// Paints a terrain: meadows, roads, lakes, woods and crags.

import { SHADE, oval, paint, placed, shape } from "./brush.js";
import { drawMine } from "./buildings.js";
import { COLUMNS, FORD, FOREST, HEIGHT, ROCK, ROWS, TILE, WATER, WIDTH, dice, middle } from "./terrain.js";

const SEASONS = [
  { grass: "#86ad58", patches: ["#a3c268", "#6c9a50"], floor: "#4f7c45", leaves: [["#2f6b3f", "#4f9148"], ["#3c7a3c", "#6aa84c"]] },
  { grass: "#9fae5a", patches: ["#bfbf6a", "#829c50"], floor: "#6b7a3f", leaves: [["#b06a26", "#e0a03c"], ["#6f8434", "#a3b04a"]] },
  { grass: "#78a865", patches: ["#98bf78", "#5e955c"], floor: "#44734f", leaves: [["#2c6650", "#4a8f63"], ["#3f7d4a", "#72ad5e"]] },
];

export function paintGround(ctx, terrain, seed) {
  const roll = dice(seed);
  const season = SEASONS[roll(0, SEASONS.length - 1)];
  const region = (test) => outline((column, row) => test(groundAt(terrain, column, row), column, row), roll);
  const roads = roadsPath(terrain);

  paintMeadows(ctx, season, roll);
  paint(ctx, region((ground) => ground === FOREST), season.floor, `${season.floor}66`, 14);
  paint(ctx, region((ground) => ground === ROCK), "#8d9180", "#8d918066", 14);
  paintRoads(ctx, roads, terrain);

  const wet = region((ground) => ground === WATER || ground === FORD);
  paint(ctx, wet, null, "rgb(60 90 50 / 0.25)", 17);
  paint(ctx, wet, null, "#dccf9c", 12);
  paint(ctx, wet, "#86c6c4", "#e9f7ee", 1.6);
  ctx.save();
  ctx.clip(wet);
  paint(ctx, roads, null, "rgb(220 207 156 / 0.45)", 17);
  const lake = region((ground) => ground === WATER);
  paint(ctx, lake, "#55a3bd");
  paint(ctx, lake, null, "#6cb6c2", 9);
  const offshore = (column, row) =>
    [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]].every(([x, y]) => groundAt(terrain, column + x, row + y) === WATER);
  paint(ctx, region((_, column, row) => offshore(column, row)), "#428fb3", "#4b99b8", 18);
  ctx.restore();

  paintScenery(ctx, terrain, season, roll);
  for (const { x, y } of terrain.mines.map(middle)) placed(ctx, x, y, 0, () => drawMine(ctx));
}

function groundAt({ tiles }, column, row) {
  const within = (value, count) => Math.max(0, Math.min(count - 1, value));
  return tiles[within(row, ROWS) * COLUMNS + within(column, COLUMNS)];
}

/** A wandering curve around the tiles that pass a test. It closes well outside the map. */
function outline(test, roll) {
  const inside = (x, y) => x >= -2 && x < COLUMNS + 2 && y >= -2 && y < ROWS + 2 && test(x, y);
  const edges = new Map();
  const add = (from, to) => edges.set(`${from}`, [...(edges.get(`${from}`) ?? []), to]);
  for (let y = -2; y < ROWS + 2; y++) {
    for (let x = -2; x < COLUMNS + 2; x++) {
      if (!inside(x, y)) continue;
      if (!inside(x, y - 1)) add([x, y], [x + 1, y]);
      if (!inside(x + 1, y)) add([x + 1, y], [x + 1, y + 1]);
      if (!inside(x, y + 1)) add([x + 1, y + 1], [x, y + 1]);
      if (!inside(x - 1, y)) add([x, y + 1], [x, y]);
    }
  }
  const path = new Path2D();
  const halfways = (points) => points.map((point, n) => point.map((value, axis) => (value + points.at(n - 1)[axis]) / 2));
  for (const starts of edges.values()) {
    while (starts.length) {
      const corners = [];
      for (let corner = starts.pop(); corner; corner = edges.get(`${corner}`).pop()) corners.push(corner);
      const bends = halfways(corners).map((point) => point.map((value) => value * TILE + roll(-3, 3)));
      const joints = halfways(bends);
      path.moveTo(...joints[0]);
      bends.forEach((bend, n) => path.quadraticCurveTo(...bend, ...joints[(n + 1) % joints.length]));
      path.closePath();
    }
  }
  return path;
}

function paintMeadows(ctx, season, roll) {
  // A few pixels, stretched over the map, make soft patches for next to nothing.
  const patches = Object.assign(document.createElement("canvas"), { width: 28, height: 18 });
  const pen = patches.getContext("2d");
  for (let n = 0; n < 28 * 18; n++) {
    pen.globalAlpha = roll(0, 70) / 100;
    pen.fillStyle = season.patches[roll(0, 1)];
    pen.fillRect(n % 28, Math.floor(n / 28), 1, 1);
  }
  ctx.fillStyle = season.grass;
  ctx.fillRect(0, 0, WIDTH, HEIGHT);
  ctx.drawImage(patches, 0, 0, WIDTH, HEIGHT);

  const strew = (count, ...strokes) => {
    for (let n = 0; n < count; n++) placed(ctx, roll(0, WIDTH), roll(0, HEIGHT), 0, () => shape(ctx, ...strokes));
  };
  strew(800, "M-2 0l-1-3M0 0v-4M2 0l1-3", null, "rgb(50 95 45 / 0.35)", 0.7);
  strew(700, "M-1 0l-.8-2.4M1 0l.8-2.6", null, "rgb(240 250 190 / 0.4)", 0.7);
  for (const petals of ["#fff6dc", "#f7d75c"]) strew(60, "M0 0h.1M4 2h.1M-2 4h.1", null, petals, 1.6);
}

function roadsPath({ roads }) {
  const path = new Path2D();
  for (const [a, bend, b] of roads.map((road) => road.map(middle))) {
    path.moveTo(a.x, a.y);
    path.arcTo(bend.x, bend.y, b.x, b.y, 90);
    path.lineTo(b.x, b.y);
  }
  return path;
}

function paintRoads(ctx, path, { castles, mines }) {
  for (const [color, width] of [["rgb(150 140 80 / 0.35)", 24], ["#b9a26d", 17], ["#cbb47f", 13]]) {
    paint(ctx, path, null, color, width);
    for (const { x, y } of castles.map(middle)) oval(ctx, x, y + 10, 58 + width / 2, 34 + width / 2, color);
    for (const { x, y } of mines.map(middle)) oval(ctx, x, y + 2, 28 + width / 2, 18 + width / 2, color);
  }
}

function paintScenery(ctx, terrain, season, roll) {
  const standing = [];
  terrain.tiles.forEach((ground, index) => {
    const centre = middle([index % COLUMNS, Math.floor(index / COLUMNS)]);
    const scatter = (spread) => [centre.x + roll(-spread, spread), centre.y + roll(-spread, spread)];
    const lay = (draw, spread) => placed(ctx, ...scatter(spread), 0, draw);
    if (ground === WATER && roll(0, 2) === 0) {
      lay(() => shape(ctx, "M-6 0q3 2.5 6 0q3 2.5 6 0", null, "rgb(255 255 255 / 0.35)", 0.9), 5);
    } else if (ground === FORD) {
      for (let n = 0; n < 3; n++) lay(() => oval(ctx, 0, 0, roll(20, 36) / 10, 1.7, "#b7b8a2", "#d9f0e8", 0.7), 11);
    } else if (ground === FOREST) {
      for (const [dx, dy] of [[-8, -3], [8, 0], [-1, 12]]) {
        const [x, y] = scatter(4);
        const leaves = season.leaves[roll(0, 1)];
        standing.push({ x: x + dx, y: y + dy, size: roll(80, 115), draw: roll(0, 2) ? () => drawOak(ctx, leaves) : () => drawPine(ctx) });
      }
    } else if (ground === ROCK) {
      const [x, y] = scatter(6);
      standing.push({ x, y: y + 8, size: roll(75, 135), draw: () => drawCrag(ctx) });
      standing.push({ x: x + roll(-14, 14), y: y + 15, size: roll(25, 45), draw: () => drawCrag(ctx) });
    }
  });
  for (const { x, y, size, draw } of standing.sort((a, b) => a.y - b.y)) {
    placed(ctx, x, y, 0, () => {
      ctx.scale(size / 100, size / 100);
      draw();
    });
  }
}

function drawOak(ctx, [dark, light]) {
  oval(ctx, 3, 0, 11, 4.5, SHADE);
  shape(ctx, "M-1.6 0v-8h3.2v8z", "#5d4028", null);
  shape(ctx, "M-7-6a6 6 0 0 1-2-11a7 7 0 0 1 11-6a6 6 0 0 1 8 7a5.5 5.5 0 0 1-4 10q-6 2.5-13 0z", dark, "#1f3d2c", 0.7);
  shape(ctx, "M-8-11a5 5 0 0 1 0-5.5a6 6 0 0 1 9.5-5.5a5 5 0 0 1 5 3a5 5 0 0 1-6 5a5.5 5.5 0 0 1-8.5 3z", light, null);
}

function drawPine(ctx) {
  oval(ctx, 3, 0, 9, 4, SHADE);
  shape(ctx, "M-1.3 0v-5h2.6v5z", "#5d4028", null);
  shape(ctx, "M0-29l5 9h-2l5 8h-2.5l4.5 8q-10 3-20 0l4.5-8h-2.5l5-8h-2z", "#22553f", "#1a3529", 0.7);
  shape(ctx, "M0-28l-4.3 7.7h2.2l-5 8h2.4l-4.3 8q4 1 8 1z", "#387552", null);
}

function drawCrag(ctx) {
  oval(ctx, 4, 0, 21, 6, SHADE);
  shape(ctx, "M-19 0l5-14l5-2l6-13l9 6l3 10l5 2l5 11q-19 6-38 0z", "#747b85", "#3d434f", 0.8);
  shape(ctx, "M-18.3-.3l4.7-13.3l5-2l5.7-12.5l2 12l-4 7l2 11.5q-8 0-15.4-2.7z", "#a9afb0", null);
  shape(ctx, "M-3-28.3l8.5 5.6l-6.4 6.6z", "#d3d6cf", null);
}
