// Smugglers' harbour and barges. A map unit is one square.

import { createControls } from "./controls.js";

const SIZE = 6;
const INK = "#141a28";
const HULL = new Path2D("M-.38 .14h.76q-.07 .22-.24 .24h-.28q-.17-.02-.24-.24z");
const MAST = new Path2D("M0 .14v-.61l.15 .035l-.15 .035");
const SAILS = {
  blue: new Path2D("M-.2-.34h.4q.16 .2 .02 .42h-.44q-.14-.22 .02-.42z"),
  red: new Path2D("M0 .11l-.32-.24l.32-.25l.32 .25z"),
};
const GATE = new Path2D("M-.2 .04l.2-.2l.2 .2M-.2 .22l.2-.2l.2 .2");
const WAVE = new Path2D("M.2 .8q.07 .06 .14 0q.07 .06 .14 0");
const CARGOES = {
  silk: ["#ffe08a", new Path2D("M-.15-.1q.07-.06 .15 0t.15 0v.2q-.07 .06-.15 0t-.15 0z")],
  powder: [INK, new Path2D("M-.03-.1l.05-.07l.08 .03l-.04 .06a.125 .125 0 1 1-.09-.02z")],
  unknown: ["#ffffffcc", new Path2D("M-.13-.025h.05v.05h-.05zM-.025-.025h.05v.05h-.05zM.08-.025h.05v.05h-.05z")],
};

function paint(ctx, path, fill, outline, width = 0.025) {
  Object.assign(ctx, { fillStyle: fill ?? "#0000", strokeStyle: outline ?? "#0000", lineWidth: width, lineJoin: "round", lineCap: "round" });
  ctx.fill(path);
  ctx.stroke(path);
}

function drawCargo(ctx, cargo = "unknown") {
  const [color, path] = CARGOES[cargo];
  paint(ctx, path, color, cargo === "silk" ? INK : null, 0.015);
}

export default function createRenderer() {
  return {
    size: { width: SIZE, height: SIZE },
    camera: "fixed",

    drawMap(ctx, { colors }) {
      for (let square = 0; square < SIZE * SIZE; square++) {
        const [x, y] = [square % SIZE, Math.floor(square / SIZE)];
        ctx.save();
        ctx.translate(x, y);
        ctx.fillStyle = (x + y) % 2 ? "#1f5563" : "#266574";
        ctx.fillRect(0, 0, 1, 1);
        if (x % (SIZE - 1) === 0 && y % (SIZE - 1) === 0) {
          ctx.translate(0.5, 0.5);
          ctx.rotate(y ? Math.PI : 0);
          paint(ctx, GATE, null, y ? colors.red : colors.blue, 0.07);
        } else if (square % 5 < 2) paint(ctx, WAVE, null, "#ffffff30");
        ctx.restore();
      }
    },

    drawEntity(ctx, { side, spied, private: secrets = {} }, { colors }) {
      paint(ctx, MAST, colors[side], "#e9d9b8", 0.02);
      paint(ctx, HULL, "#9a6638", INK);
      paint(ctx, SAILS[side], colors[side], spied ? "#fff" : INK);
      ctx.translate(0, -0.125);
      // The server has left in `private` only what this view may know.
      drawCargo(ctx, (secrets.blue ?? secrets.red)?.cargo);
    },

    eventMs: () => 1400,
    drawEvent(ctx, { cargo }, age) {
      const ring = new Path2D();
      ring.arc(0, 0, 0.3 + 0.3 * age, 0, 2 * Math.PI);
      ctx.globalAlpha = 1 - age ** 3;
      paint(ctx, ring, cargo === "powder" ? "#ff9a3ccc" : null, "#fff", 0.04);
      ctx.scale(1 + 2 * age, 1 + 2 * age);
      if (cargo) drawCargo(ctx, cargo);
    },

    status(side, { state: { public: harbour } }) {
      if (!harbour) return "";
      const took = (cargo) => harbour.boarded.filter((barge) => barge.side !== side && barge.cargo === cargo).length;
      return `${harbour.turn === side ? "to move · " : ""}took ${took("silk")} silk, ${took("powder")} powder`;
    },

    controls: (table) => createControls(table, SIZE),
  };
}
