// Press a barge and then a square; or move a frame with the arrows, and press Space.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function createControls({ side, send, panel, scene }, size) {
  let chosen = null;
  let cursor = null;
  let spying = false;
  let refusal = "";

  const prompt = Object.assign(document.createElement("p"), { role: "status" });
  const spyglass = Object.assign(document.createElement("button"), { className: "button small", textContent: "Spyglass (S)" });
  const row = Object.assign(document.createElement("div"), { className: "row center" });
  spyglass.onclick = () => (spying = !spying);
  row.append(prompt, spyglass);
  panel.append(row);

  const squareOf = ({ x, y }) => [Math.floor(x), Math.floor(y)];
  const bargeAt = (square) => [...scene.entities.values()].find((barge) => `${squareOf(barge)}` === `${square}`);

  function press(square) {
    const barge = bargeAt(square);
    refusal = "";
    if (barge?.side !== side) {
      if (spying && barge) send({ do: "spy", barge: barge.id });
      else if (chosen) send({ do: "sail", barge: chosen, to: square });
    }
    chosen = barge?.side === side ? barge.id : null;
    spying = false;
  }

  function advice(turn) {
    if (turn !== side) return turn ? "Your rival is to move." : "";
    if (spying) return "Press one of your rival's barges to see its cargo.";
    return "Your move. Sail silk to a far corner, or seize all your rival's. Beware of powder.";
  }

  return {
    tap(point) {
      cursor = null;
      press(squareOf(point));
    },

    key({ key }) {
      if (key in ARROWS) cursor = (cursor ?? [2, 2]).map((at, axis) => (at + ARROWS[key][axis] + size) % size);
      else if (key === " " && cursor) press(cursor);
      else if (key.toLowerCase() === "s" && !spyglass.hidden) spyglass.click();
      else return false;
      return true;
    },

    update({ state: { public: harbour } }) {
      if (!harbour) return;
      const text = refusal || advice(harbour.turn);
      if (prompt.textContent !== text) prompt.textContent = text;
      Object.assign(spyglass, { hidden: !harbour.spyglasses[side], ariaPressed: spying });
    },

    draw(ctx) {
      Object.assign(ctx, { fillStyle: "#ffe08a44", strokeStyle: "#fff", lineWidth: 0.04 });
      if (cursor) ctx.strokeRect(cursor[0] + 0.04, cursor[1] + 0.04, 0.92, 0.92);
      if (!scene.entities.has(chosen)) return;
      const [x, y] = squareOf(scene.entities.get(chosen));
      ctx.strokeStyle = "#ffe08a";
      ctx.strokeRect(x + 0.02, y + 0.02, 0.96, 0.96);
      for (const to of Object.values(ARROWS).map(([across, down]) => [x + across, y + down])) {
        if (to.every((at) => at >= 0 && at < size) && bargeAt(to)?.side !== side) ctx.fillRect(...to, 1, 1);
      }
    },

    rejected: (error) => (refusal = error.message),
    destroy: () => row.remove(),
  };
}
