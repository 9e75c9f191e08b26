// The palette, and the few strokes that everything is drawn with.

export const INK = "#1d2230";
export const STEEL = "#dbe2ea";
export const WOOD = "#8a5a33";
export const GOLD = "#ffd45e";
export const SHADE = "rgb(18 32 24 / 0.3)";
export const LIVERY = {
  blue: { main: "#3f8cf2", dark: "#2559b0", light: "#b9dcff" },
  red: { main: "#e8493c", dark: "#9e2626", light: "#ffc9b0" },
};

const paths = new Map();

/** Fills and outlines SVG path data. It is cached, so pass constants. */
export function shape(ctx, data, fill, outline = INK, width = 0.8) {
  if (!paths.has(data)) paths.set(data, new Path2D(data));
  paint(ctx, paths.get(data), fill, outline, width);
}

export function oval(ctx, x, y, across, down, fill, outline = null, width = 0.8) {
  const path = new Path2D();
  path.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
  paint(ctx, path, fill, outline, width);
}

/** A side's sign: Blue's is round and Red's is a diamond, so colour is never the only difference. */
export function sign(ctx, side, x, y, across, down, fill, outline = null, width = 0.8) {
  if (side !== "red") return oval(ctx, x, y, across, down, fill, outline, width);
  const [wide, tall] = [across * 1.25, down * 1.25];
  paint(ctx, polygon([x - wide, y], [x, y - tall], [x + wide, y], [x, y + tall]), fill, outline, width);
}

export function polygon(...points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  path.closePath();
  return path;
}

export function paint(ctx, path, fill, outline = null, width = 0.8) {
  if (fill) {
    ctx.fillStyle = fill;
    ctx.fill(path);
  }
  if (outline) {
    ctx.strokeStyle = outline;
    ctx.lineWidth = width;
    ctx.lineJoin = ctx.lineCap = "round";
    ctx.stroke(path);
  }
}

/** Calls `draw` with the origin moved to x, y and turned. */
export function placed(ctx, x, y, radians, draw) {
  ctx.save();
  ctx.translate(x, y);
  ctx.rotate(radians);
  draw();
  ctx.restore();
}

export function gauge(ctx, y, width, percent, color) {
  const height = width > 30 ? 4 : 1.8;
  ctx.fillStyle = INK;
  ctx.fillRect(-width / 2 - 0.6, y - 0.6, width + 1.2, height + 1.2);
  ctx.fillStyle = color;
  ctx.fillRect(-width / 2, y, (width * percent) / 100, height);
}
