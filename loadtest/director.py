"""Score the Director's camera on a recording, beside a camera that cuts to the newest event."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import NamedTuple

import click

from director import Director
from loadtest.rig.report import Figures, json_option, report
from tiltyard.recording import Recording, RecordingError
from tiltyard.world import World

SCREEN = (320, 180)
SHOT_GAP_MS = 500
JUMP_GAP_MS = 3000
LEAD_MS = 1500


class Shot(NamedTuple):
    t: float
    x: float
    y: float


class Blow(NamedTuple):
    t: float
    x: float
    y: float
    weight: float


class Filming(NamedTuple):
    """What happened in a recording, and what the Director made of it."""

    blows: list[Blow]
    track: list[Shot]
    marks: int
    longest_lead_ms: float
    minutes: float


def film(recording: Recording, screen: tuple[float, float]) -> Filming:
    """Feed the All view to a Director frame by frame, as the server does."""
    world = World()
    manifest = recording.header.get("manifest") or {}
    kinds = {"marks": manifest["marks"]} if "marks" in manifest else {}
    director = Director(lambda: world.entities.values(), screen, **kinds)
    blows: list[Blow] = []
    track: list[Shot] = []
    mark_count = lead_ms = t = 0
    for frame in recording:
        world.apply(frame)
        t, events = frame["t"], frame.get("events") or ()
        blows += [
            Blow(t, event["x"], event["y"], event.get("weight", 1))
            for event in events
            if "x" in event and "y" in event
        ]
        marks, shots = director.feed(t, events)
        mark_count += len(marks)
        track += [Shot(**shot) for shot in shots]
        if shots:
            lead_ms = max(lead_ms, round(t - shots[0]["t"]))
    return Filming(blows, track, mark_count, lead_ms, t / 60_000)


def cut_to_newest(blows: Sequence[Blow]) -> list[Shot]:
    """The baseline: cut to the newest event just after it, with no foresight, and hold for 3 s."""
    track: list[Shot] = []
    for blow in blows:
        if not track or blow.t + 1 >= track[-1].t + JUMP_GAP_MS:
            track.append(Shot(blow.t + 1, blow.x, blow.y))
    return track


def on_screen(track: Sequence[Shot], blows: Sequence[Blow], screen: tuple[float, float]) -> float:
    """The share of all weight inside the screen of the newest shot not dated after it."""
    dates = [shot.t for shot in track]
    total = sum(blow.weight for blow in blows)
    shown = sum(
        blow.weight
        for blow in blows
        if (newest := bisect_right(dates, blow.t)) and _within(track[newest - 1], blow, screen)
    )
    return shown / total if total else 1.0


def jumps(track: Sequence[Shot], screen: tuple[float, float]) -> list[Shot]:
    """The shots whose centre was off the screen of the one before."""
    return [shot for before, shot in pairwise(track) if not _within(before, shot, screen)]


def broken_rules(filming: Filming, screen: tuple[float, float]) -> list[str]:
    """What would make a score void."""
    rules = {
        "two shots under 0.5 s apart": _shortest_gap_ms(filming.track) < SHOT_GAP_MS,
        "two jumps under 3 s apart": _shortest_gap_ms(jumps(filming.track, screen)) < JUMP_GAP_MS,
        "a shot dated over 1.5 s before its frame": filming.longest_lead_ms > LEAD_MS,
    }
    return [rule for rule, broken in rules.items() if broken]


def _within(shot: Shot, place: Shot | Blow, screen: tuple[float, float]) -> bool:
    return abs(place.x - shot.x) <= screen[0] / 2 and abs(place.y - shot.y) <= screen[1] / 2


def _shortest_gap_ms(track: Sequence[Shot]) -> float:
    return min((shot.t - before.t for before, shot in pairwise(track)), default=inf)


def _score(track: Sequence[Shot], filming: Filming, screen: tuple[float, float]) -> Figures:
    minutes = filming.minutes or inf
    return {
        "on_screen": round(on_screen(track, filming.blows, screen), 3),
        "jumps_per_minute": round(len(jumps(track, screen)) / minutes, 2),
        "shots_per_minute": round(len(track) / minutes, 1),
    }


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@json_option
def command(file: Path, as_json: bool) -> None:
    """Score the Director on a recording, beside the baseline."""
    try:
        recording = Recording(file)
        size = (recording.header.get("manifest") or {}).get("screen")
        screen = (size["width"], size["height"]) if size else SCREEN
        filming = film(recording, screen)
    except (RecordingError, OSError) as error:
        raise click.ClickException(f"{file}: {error}") from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise click.ClickException(
            f"{file} is not a sound recording; `tiltyard check` says what is wrong with it"
        ) from None
    director = _score(filming.track, filming, screen) | {"marks": filming.marks}
    baseline = _score(cut_to_newest(filming.blows), filming, screen)
    if as_json:
        figures = director | {"baseline": baseline, "track": filming.track}
    else:
        figures = {"director": director, "baseline": baseline}
    report(file.name, figures, as_json=as_json, faults=broken_rules(filming, screen))
