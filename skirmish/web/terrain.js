// The ground of a map, from its seed. It follows ../terrain.py step for step.

export const COLUMNS = 41;
export const ROWS = 23;
export const TILE = 32;
export const WIDTH = COLUMNS * TILE;
export const HEIGHT = ROWS * TILE;
export const [GRASS, FORD, WATER, FOREST, ROCK] = [0, 1, 2, 3, 4];

const { floor, max, min, abs } = Math;

/** Gives `roll(low, high)`: whole numbers from the Park-Miller generator. */
export function dice(seed) {
  let state = (seed % 2147483646) + 1;
  const roll = (low, high) => {
    state = (state * 48271) % 2147483647;
    return low + (state % (high - low + 1));
  };
  for (let n = 0; n < 3; n++) roll(0, 1);
  return roll;
}

export function generateTerrain(seed) {
  const roll = dice(seed);
  const tiles = wilderness(roll);
  const castle = [roll(3, 4), roll(6, 16)];
  const home = [roll(8, 11), castle[1] <= 11 ? roll(17, 19) : roll(3, 5)];
  const flank = [roll(18, 22), roll(3, 4)];
  const centre = [floor(COLUMNS / 2), floor(ROWS / 2)];
  const [near, far] = castle[1] <= 11 ? [flank, turned(flank)] : [turned(flank), flank];

  const roads = [];
  for (const [a, b] of [[castle, centre], [castle, home], [castle, near], [home, far], [centre, flank]]) {
    const bend = [0, 1].map((axis) => floor((a[axis] + b[axis]) / 2) + roll(-1, 1));
    roads.push([a, bend, b], [a, bend, b].map(turned));
    for (const cell of [...line(a, bend), ...line(bend, b)]) clear(tiles, cell, 1, FORD);
  }
  for (const [site, reachSquared] of [[castle, 10], [centre, 10], [flank, 5], [home, 5]]) {
    clear(tiles, site, reachSquared, GRASS);
  }

  const mines = [centre, flank, turned(flank), home, turned(home)];
  return { tiles, castles: [castle, turned(castle)], mines, roads };
}

export function middle([column, row]) {
  return { x: (column + 0.5) * TILE, y: (row + 0.5) * TILE };
}

function wilderness(roll) {
  const heights = noise(roll, 5);
  const growth = noise(roll, 3);
  const shore = percentile(heights, roll(10, 24));
  const crags = percentile(heights, roll(89, 95));
  const woods = percentile(growth, roll(62, 76));
  return heights.map((height, index) => {
    if (height < shore) return WATER;
    if (height > crags) return ROCK;
    return growth[index] > woods ? FOREST : GRASS;
  });
}

function noise(roll, spacing) {
  const across = floor(COLUMNS / spacing) + 2;
  const knots = Array.from({ length: across * (floor(ROWS / spacing) + 2) }, () => roll(0, 999));
  const values = [];
  for (let row = 0; row < ROWS; row++) {
    for (let column = 0; column < COLUMNS; column++) {
      const knot = floor(row / spacing) * across + floor(column / spacing);
      const [right, down] = [column % spacing, row % spacing];
      const top = knots[knot] * (spacing - right) + knots[knot + 1] * right;
      const bottom = knots[knot + across] * (spacing - right) + knots[knot + across + 1] * right;
      values.push(top * (spacing - down) + bottom * down);
    }
  }
  return values.map((value, index) => value + values.at(-1 - index));
}

function percentile(values, percent) {
  return [...values].sort((a, b) => a - b)[floor((values.length * percent) / 100)];
}

function turned([column, row]) {
  return [COLUMNS - 1 - column, ROWS - 1 - row];
}

function line(a, b) {
  const steps = max(abs(b[0] - a[0]), abs(b[1] - a[1]), 1);
  const between = (start, end, step) => floor((2 * (start * (steps - step) + end * step) + steps) / (2 * steps));
  return Array.from({ length: steps + 1 }, (_, n) => [between(a[0], b[0], n), between(a[1], b[1], n)]);
}

function clear(tiles, [x, y], reachSquared, water) {
  for (let row = max(y - 3, 0); row < min(y + 4, ROWS); row++) {
    for (let column = max(x - 3, 0); column < min(x + 4, COLUMNS); column++) {
      if ((column - x) ** 2 + (row - y) ** 2 > reachSquared) continue;
      const index = row * COLUMNS + column;
      const wet = tiles[index] === WATER || tiles[index] === FORD;
      tiles[index] = tiles[tiles.length - 1 - index] = wet ? water : GRASS;
    }
  }
}
