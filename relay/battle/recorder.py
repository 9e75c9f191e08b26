"""The way of a frame, up to its chunk: check, fog, Director, encoding."""

from functools import partial

from delay_buffer import Line, Packer, World, lines
from director import Director
from tiltyard.messages import Manifest, Side

SIDES: tuple[Side, Side] = ("blue", "red")


class Recorder:
    def __init__(self, manifest: Manifest, max_entities: int, seq: int, t: float) -> None:
        self.world = World(public=manifest.live_view == "public", max_entities=max_entities, t=t)
        screen = (manifest.screen.width, manifest.screen.height)
        self._directors = {
            view: Director(partial(self.world.look, view), screen=screen, marks=manifest.marks)
            for view in self.world.views
        }
        self._newest_shots: dict[str, Line] = {}
        # No bound method here: it would tie the world into a cycle.
        self.packer = Packer(
            self.world.views, partial(_keyframe, self.world, self._newest_shots), seq
        )

    def take(self, frame: Line) -> dict[str, list[bytes]]:
        """Return each view's own lines, as a player gets them. Raises FrameError."""
        plain = {}
        for view, line in self.world.apply(frame).items():
            encoded = plain[view] = lines.encode(line)
            marks, shots = self._directors[view].feed(line["t"], line.get("events", ()))
            if marks:
                line["marks"] = list(marks)
            if shots:
                line["shots"] = list(shots)
                self._newest_shots[view] = dict(shots[-1])
            self.packer.add(view, line, lines.encode(line) if marks or shots else encoded)
        return plain


def _keyframe(world: World, newest_shots: dict[str, Line], view: str) -> Line:
    """With the current shot, so that a newcomer's camera starts in the right place."""
    shot = newest_shots.get(view)
    return world.keyframe(view) | ({"shots": [shot]} if shot else {})
