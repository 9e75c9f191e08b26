// King of the hill. The referee and both players run this file, in whole numbers only, so the
// same seed and the same orders give the same game on every machine.

export const TURN_MS = 50;
export const MAP = { width: 320, height: 180 };
export const HILL = { x: 160, y: 90, size: 24 };
const SPEED = 6;

export function begin(seed, target) {
  const runners = ["blue", "red"].flatMap((side) =>
    [0, 1, 2].map((n) => {
      const place = { x: side === "blue" ? 10 : MAP.width - 10, y: 20 + n * 50 + (seed % 40) };
      return { id: `${side}${n}`, kind: "runner", side, ...place, goal: place };
    }),
  );
  return { turn: 0, target, runners, score: { blue: 0, red: 0 }, winner: null };
}

// Why an order cannot be carried out, or null.
export function fault(game, side, order) {
  const within = (value, limit) => Number.isInteger(value) && value >= 0 && value <= limit;
  const runner = game.runners.find(({ id }) => id === order?.runner);
  if (runner?.side !== side) return "That is not your runner.";
  if (!within(order.x, MAP.width) || !within(order.y, MAP.height)) return "That is off the map.";
  return null;
}

// The side with more runners on the hill scores.
export function step(game, orders) {
  for (const { runner, x, y } of orders) {
    game.runners.find(({ id }) => id === runner).goal = { x, y };
  }
  const stride = (gap) => Math.max(-SPEED, Math.min(SPEED, gap));
  const holding = { blue: 0, red: 0 };
  for (const runner of game.runners) {
    runner.x += stride(runner.goal.x - runner.x);
    runner.y += stride(runner.goal.y - runner.y);
    if ((runner.x - HILL.x) ** 2 + (runner.y - HILL.y) ** 2 <= HILL.size ** 2) {
      holding[runner.side] += 1;
    }
  }
  if (holding.blue !== holding.red) {
    const king = holding.blue > holding.red ? "blue" : "red";
    game.score[king] += 1;
    if (game.score[king] === game.target) game.winner = king;
  }
  game.turn += 1;
}

export function checksum(game) {
  const mix = (sum, character) => (Math.imul(sum, 31) + character.charCodeAt(0)) | 0;
  return [...JSON.stringify(game)].reduce(mix, 0);
}
