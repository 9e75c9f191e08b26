"""Read a recording: a header line, then one frame a line."""

import codecs
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from tiltyard.errors import RecordingError
from tiltyard.world import Frame, join_lines

__all__ = ["Recording", "RecordingError"]

_GZIP_MAGIC = b"\x1f\x8b"
_SEEN_BY_VIEW = {"blue": 1, "red": 2, "public": 3}
_MAX_LINE_CHARACTERS = 32 * 1024 * 1024
# Joined files have a byte order mark at each seam, and DOS tools end a file with Ctrl-Z.
_PADDING = " \t\n\ufeff\x1a"


class Recording:
    """A replay download or a game's own record: JSON lines, gzipped or not.

    Iterating gives its frames, as often as wanted, each fit for `Battle.send`: the replay of a
    fogged view has no `seen`, so it gets that view's.

    Raises:
        OSError: The file cannot be read.
        RecordingError: It does not begin with a header.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._stored = Path(path).read_bytes()
        first = next(self._texts(), None)
        if first is None:
            raise RecordingError(1, 'the file is empty; it needs a header, such as {"map": {}}')
        self.header_line = first[0]
        self.header = _parse(*first)
        if "t" in self.header and "map" not in self.header:
            raise RecordingError(
                self.header_line, 'this is a frame; put a header before it, such as {"map": {}}'
            )

    def __iter__(self) -> Iterator[Frame]:
        return (frame for _, frame in self.lines())

    def lines(
        self, on_error: Callable[[RecordingError], None] | None = None
    ) -> Iterator[tuple[int, Frame]]:
        """Yield each frame with the number of its line. A split frame comes whole.

        A line that is no JSON object raises `RecordingError`, or is skipped once `on_error` has
        been given that error. A file that cannot be read any further always raises.
        """
        texts = self._texts()
        next(texts)
        parts: list[Frame] = []
        first_number = 0
        for number, text in texts:
            try:
                line = _parse(number, text)
            except RecordingError as error:
                if on_error is None:
                    raise
                on_error(error)
                continue
            if not parts:
                first_number = number
            parts.append(line)
            if line.get("more") is not True:
                try:
                    frame = join_lines(parts)
                except ValueError as error:
                    raise RecordingError(first_number, str(error)) from None
                if seen := _SEEN_BY_VIEW.get(str(self.header.get("view"))):
                    _supply_seen(frame, seen)
                yield first_number, frame
                parts = []
        if parts:
            raise RecordingError(first_number, 'the file ends inside this frame, which has "more"')

    def _texts(self) -> Iterator[tuple[int, str]]:
        number = 0
        try:
            text = _decoded(self._stored)
            while line := text.readline(_MAX_LINE_CHARACTERS):
                number += 1
                if len(line) == _MAX_LINE_CHARACTERS:
                    raise RecordingError(number, f"longer than {len(line):,} characters")
                if line := line.strip(_PADDING):
                    yield number, line
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise RecordingError(number + 1, f"the gzip data is cut or damaged: {error}") from None
        except UnicodeError:
            raise RecordingError(number + 1, "not valid text; save the file as UTF-8") from None


def _supply_seen(frame: Frame, seen: int) -> None:
    for things in (frame.get("set"), frame.get("events")):
        for thing in things if isinstance(things, list) else ():
            if isinstance(thing, dict):
                thing.setdefault("seen", seen)


def _decoded(stored: bytes) -> io.TextIOWrapper:
    plain = io.BytesIO(stored)
    stream = gzip.GzipFile(fileobj=plain) if stored.startswith(_GZIP_MAGIC) else plain
    start = stream.read(4)
    stream.seek(0)
    if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        encoding = "utf-32"
    elif start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # Windows PowerShell's `>`
        encoding = "utf-16"
    else:
        encoding = "utf-8"
    # Bad bytes are kept for `_parse`, which knows their line.
    return io.TextIOWrapper(stream, encoding, errors="surrogateescape")


def _parse(number: int, text: str) -> dict[str, Any]:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if "\0" in text or any("\udc80" <= character <= "\udcff" for character in text):
            raise RecordingError(number, "not UTF-8 text; save the file as UTF-8") from None
        hint = "; each object must be on one line" if text in ("{", "[") else ""
        cause = f"not JSON at column {error.colno}, {text[error.pos :]!r:.20}: {error.msg}{hint}"
        raise RecordingError(number, cause) from None
    if not isinstance(value, dict):
        raise RecordingError(number, "not a JSON object; a recording has one object a line")
    return value
