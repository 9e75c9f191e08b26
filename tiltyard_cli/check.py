"""`tiltyard check`: what a server would refuse in a recording, and what is wasteful."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import orjson
from pydantic import BaseModel, ValidationError, field_validator

import delay_buffer
from relay.settings import RelaySettings
from tiltyard import World, messages
from tiltyard.recording import Recording, RecordingError
from tiltyard.world import Frame, entity_key

_MAX_ERRORS_SHOWN = 20
_USEFUL_DECIMALS = 3
_KEYFRAME_GAP_MS = 5000
_USEFUL_FRAMES_PER_S = 65


class _Player(BaseModel):
    id: str = ""
    name: messages.Name = ""


class Header(BaseModel):
    """A recording's first line."""

    map: messages.Map | None = None
    players: dict[messages.Side, _Player] | None = None
    manifest: messages.Manifest | None = None
    game: messages.GameName | None = None
    view: messages.View | None = None
    winner: messages.Side | None = None
    reason: messages.Name | None = None

    @field_validator("players", mode="before")
    @classmethod
    def _a_name_will_do(cls, players: Any) -> Any:
        if not isinstance(players, dict):
            return players
        return {side: {"name": p} if isinstance(p, str) else p for side, p in players.items()}


@dataclass
class _Finding:
    line: int
    text: str
    lines: int = 1

    def at(self, path: Path, level: str) -> str:
        others = f" (and {_counted(self.lines - 1, 'more line')})" if self.lines > 1 else ""
        return f"{path}: line {self.line}: {level}: {self.text}{others}"


class Review:
    """One pass over a recording, through the server's own frame check."""

    def __init__(self, path: Path, limits: RelaySettings, *, find_waste: bool) -> None:
        self.path = path
        self._limits = limits
        self.header = Header()
        self.frames = 0
        self.duration_ms = 0.0
        self._errors: dict[str, _Finding] = {}
        self._waste: dict[str, _Finding] = {}
        try:
            self.recording = Recording(path)
            self._read_header()
            # A download is the server's work: nothing in it is the game's to mend.
            self._read_frames(_Thrift() if find_waste and self.header.view is None else None)
        except RecordingError as error:
            self._error(error)
        except OSError as error:
            raise click.FileError(str(path), error.strerror) from None

    @property
    def errors(self) -> list[str]:
        shown = [error.at(self.path, "error") for error in self._errors.values()]
        if (hidden := len(shown) - _MAX_ERRORS_SHOWN) > 0:
            shown[_MAX_ERRORS_SHOWN:] = [f"{self.path}: and {_counted(hidden, 'more error')}"]
        return shown

    @property
    def waste(self) -> list[str]:
        return [finding.at(self.path, "wasteful") for finding in self._waste.values()]

    def _read_header(self) -> None:
        try:
            self.header = Header.model_validate(self.recording.header)
        except ValidationError as invalid:
            # A value that fits no member of a union is named once for each; one will do.
            for error in {error["loc"][:2]: error for error in invalid.errors()}.values():
                field = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
                field = field.removesuffix(".constrained-float")
                text = f"the header's {field}: {error['msg']}, not {error['input']!r:.60}"
                self._error(RecordingError(self.recording.header_line, text))

    def _read_frames(self, thrift: "_Thrift | None") -> None:
        limits = self._limits
        world = delay_buffer.World(max_entities=limits.max_entities)
        first_t_ms = None
        for line, frame in self.recording.lines(self._error):
            self.frames += 1
            try:
                world.apply(frame)
            except delay_buffer.FrameError as error:
                self._error(RecordingError(line, str(error)))
                continue
            if (size := len(orjson.dumps(frame))) >= limits.max_message_bytes:
                text = f"{size:,} bytes; a message must be under {limits.max_message_bytes:,}"
                self._error(RecordingError(line, text))
            first_t_ms = world.t if first_t_ms is None else first_t_ms
            self.duration_ms = world.t - first_t_ms
            for kind, text in dict(thrift.inspect(frame)).items() if thrift else ():
                _note(self._waste, kind, line, text)
        if not self.frames and not self._errors:
            raise RecordingError(self.recording.header_line, "no frame follows the header")

    def _error(self, error: RecordingError) -> None:
        _note(self._errors, error.message, error.line, error.message)


class _Thrift:
    """Finds the bytes that tell a spectator nothing, in frames that have passed the check."""

    def __init__(self) -> None:
        self._world = World()
        self._key_t_ms: float | None = None
        self._second = -1
        self._moments: set[float] = set()

    def inspect(self, frame: Frame) -> Iterator[tuple[str, str]]:
        yield from self._pace(frame)
        known = {} if frame.get("key") else self._world.entities
        patches = [(entity_key(patch["id"]), patch) for patch in frame.get("set") or ()]
        for key, patch in reversed(patches):  # The last of a kind is kept: let it be the first.
            if same := _repeated(known.get(key, {}), patch):
                yield "repeat", f"entity {key} repeats {same} unchanged; send only what changed"
            for value in (patch.get("x"), patch.get("y")):
                if value is not None and value != round(value, _USEFUL_DECIMALS):
                    yield "digits", f"entity {key} is at {value}; round x and y"
        for key in map(entity_key, frame.get("gone") or ()):
            if key not in known and all(key != named for named, _ in patches):
                yield "gone", f"gone names entity {key}, which is not there"
        for section, patch in (frame.get("state") or {}).items():
            before = {} if frame.get("key") else self._world.state.get(section, {})
            if same := _repeated(before, patch or {}):
                yield "state", f"state.{section} repeats {same} unchanged; send only what changed"
        self._world.apply(frame)

    def _pace(self, frame: Frame) -> Iterator[tuple[str, str]]:
        t_ms = frame["t"]
        if frame.get("key"):
            if self._key_t_ms is not None and t_ms - self._key_t_ms < _KEYFRAME_GAP_MS:
                yield "key", "another keyframe; the server makes its own, so send only changes"
            self._key_t_ms = t_ms
        if t_ms // 1000 != self._second:
            self._second, self._moments = t_ms // 1000, set()
        self._moments.add(t_ms)
        if len(self._moments) > _USEFUL_FRAMES_PER_S:
            yield "rate", "over 60 frames a second; viewers glide between frames, so 20 will do"


def _repeated(before: dict[str, Any], patch: dict[str, Any]) -> str:
    """The unchanged fields of a patch. Half of a position may stand still."""
    same = [
        name for name in patch if name != "id" and name in before and before[name] == patch[name]
    ]
    if any(name in patch and name not in same for name in ("x", "y")):
        same = [name for name in same if name not in ("x", "y")]
    return ", ".join(same)


def _note(findings: dict[str, _Finding], kind: str, line: int, text: str) -> None:
    if kind in findings:
        findings[kind].lines += 1
    else:
        findings[kind] = _Finding(line, text)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@click.command("check")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Say by line what is wrong (exit 1) or wasteful in a recording."""
    review = Review(file, RelaySettings(), find_waste=True)
    # After a refused frame the world is not the game's, so what looks wasteful may not be.
    for finding in review.errors or review.waste:
        click.echo(finding)
    if review.errors:
        raise SystemExit(1)
    click.echo(f"OK: {_counted(review.frames, 'frame')}, {review.duration_ms / 1000:,.1f} s")
