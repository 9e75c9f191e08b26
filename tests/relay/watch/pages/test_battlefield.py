"""The battlefield as a room uses it: a renderer's controls, and a renderer that breaks."""

RENDERER = """export default () => ({
  size: { width: 8, height: 8 },
  camera: "fixed",
  drawEntity() { throw new Error("no paint"); },
  controls({ send }) {
    const square = (point) => point && [Math.floor(point.x), Math.floor(point.y)];
    return {
      tap: (point, { secondary }) => send([secondary ? "ask" : "tap", square(point)]),
      dragStart: (point) => (send(["lift", square(point)]), true),
      dragEnd: (point) => send(["drop", square(point)]),
      key: ({ key }) => send(["key", key]),
      rejected: ({ message }) => send(["rejected", message]),
    };
  },
});"""
PLAY = """async () => {
  const { Battlefield } = await import("/static/battlefield.js");
  const canvas = Object.assign(document.createElement("canvas"), { className: "battlefield" });
  Object.assign(canvas.style, { position: "fixed", inset: 0, width: "344px", height: "344px" });
  document.body.append(canvas);
  window.field = await Battlefield.create(canvas, { renderer: "/renderers/board/renderer.js" });
  const entities = new Map([["1", { id: 1, side: "red", x: 4.5, y: 4.5 }]]);
  field.show({ scene: () => ({ t: 0, entities }), on: () => () => {} });
  window.sent = [];
  field.play({ side: "red", send: (data) => sent.push(data) });
  for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame);
  return [...canvas.getContext("2d").getImageData(192, 192, 1, 1).data];
}"""


def square(column, row):
    return 12 + 40 * column + 20, 12 + 40 * row + 20


async def test_controls_get_map_places_and_a_broken_member_is_replaced(serve, new_page, tmp_path):
    (tmp_path / "renderer.js").write_text(RENDERER)
    server = await serve(renderers={"board": tmp_path})
    page = await new_page()
    await page.goto(f"{server.url}/live")
    assert await page.evaluate(PLAY) == [255, 111, 94, 255]
    assert "drawEntity failed" in page.errors.pop()

    await page.mouse.click(*square(0, 7))
    await page.mouse.click(*square(3, 1), button="right")
    await page.mouse.move(*square(4, 4))
    await page.mouse.down()
    await page.mouse.move(*square(6, 2), steps=2)
    await page.mouse.up()
    await page.keyboard.press("q")
    await page.keyboard.press("Escape")
    await page.evaluate("() => { field.rejected({ message: 'no' }); field.destroy(); }")
    await page.mouse.click(*square(1, 1))
    assert await page.evaluate("sent") == [
        ["tap", [0, 7]],
        ["ask", [3, 1]],
        ["lift", [4, 4]],
        ["drop", [6, 2]],
        ["key", "q"],
        ["rejected", "no"],
    ]
