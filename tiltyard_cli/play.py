"""`tiltyard play`: stream a recording as a host, at its own pace."""

import asyncio
import contextlib
import math
from pathlib import Path

import click

from tiltyard import Battle, Host, TiltyardError, Unreachable
from tiltyard.messages import Manifest, Side
from tiltyard.recording import Recording
from tiltyard_cli.recording_check import Header, RecordingCheck
from tiltyard_cli.settings import data_flag, load_settings, settings_flag

_GOODBYE_TIMEOUT_S = 3


@click.command("play")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--url", help="The server, if it is not on this machine.")
@click.option("--port", type=click.IntRange(1, 65535), help="[default: 8080]")
@click.option("--key", "host_key", help="[default: TILTYARD_HOST_KEY, or DATA/host_key]")
@data_flag
@settings_flag
@click.option(
    "--delay",
    "delay_s",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="One of the delays on offer.  [default: the shortest]",
)
@click.option(
    "--speed",
    type=click.FloatRange(0, min_open=True),
    default=1,
    metavar="TIMES",
    help="Play faster or slower.",
)
def command(
    file: Path,
    url: str | None,
    settings_file: Path | None,
    delay_s: float | None,
    speed: float,
    **flags: object,
) -> None:
    """Stream a recording to a running server, and print where to watch it."""
    if math.isnan(speed):
        raise click.BadParameter("nan is not a speed.", param_hint="--speed")
    settings = load_settings(settings_file, **flags)
    check = RecordingCheck(file, settings, find_waste=False)
    if check.errors:
        raise click.ClickException("\n".join(["nothing was streamed", *check.errors]))
    header = check.header
    try:
        host = Host(
            url or settings.local_url,
            key=settings.host_key or _stored_key(settings.data),
            game=header.game or "recording",
            manifest=header.manifest.model_dump(exclude_unset=True) if header.manifest else None,
        )
        asyncio.run(_play(host, check, delay_s, speed))
    except Unreachable as error:
        hint = "Start one with `tiltyard serve`, or name it with --port or --url."
        raise click.ClickException(f"{error}\n{hint}") from None
    except (TiltyardError, ValueError) as error:
        raise click.ClickException(str(error)) from None


def _stored_key(data: Path) -> str:
    try:
        return (data / "host_key").read_text("utf-8-sig")
    except OSError as error:
        raise click.ClickException(
            f"no host key: {error.filename}: {error.strerror}\n"
            "Give the server's data folder with --data, or its key in TILTYARD_HOST_KEY."
        ) from None


async def _play(host: Host, check: RecordingCheck, delay_s: float | None, speed: float) -> None:
    header = check.header
    async with host:
        delay_s = min(host.delays_s) if delay_s is None else delay_s
        battle = await host.open(
            _placeholder_player(header, "blue"),
            _placeholder_player(header, "red"),
            map=header.map.model_dump(exclude_unset=True) if header.map else None,
            delay_s=delay_s,
        )
        if not battle.live:
            await battle.end(None, "not_shown")
            raise click.ClickException("the server shows as many matches as it may; try later")
        click.echo(f"Watch at {battle.watch_url}")
        click.echo(
            f"It starts in {delay_s:g} s and lasts {check.duration_ms / speed / 1000:.0f} s."
        )
        try:
            await _stream(check.recording, battle, speed)
        except asyncio.CancelledError:  # Ctrl-C: spectators need not wait for a host to return.
            with contextlib.suppress(TimeoutError, TiltyardError):
                await asyncio.wait_for(battle.end(None, "interrupted"), _GOODBYE_TIMEOUT_S)
            raise
        await battle.end(header.winner, header.reason, draw=bool(header.draw))
    click.echo(f"All {check.frames:,} frames are sent. The stream ends in {delay_s:g} s.")


def _placeholder_player(header: Header, side: Side) -> dict[str, str]:
    """A host's `end` is a report, so under the players' own ids it could decide a cup's match."""
    player = (header.players or {}).get(side)
    side_name = (header.manifest or Manifest()).side_name(side)
    return {
        "id": f"recording-{side}",
        "name": (player and (player.name or player.id)) or side_name,
    }


async def _stream(recording: Recording, battle: Battle, speed: float) -> None:
    zero_at = None
    for frame in recording:
        due_s = frame["t"] / speed / 1000
        zero_at = asyncio.get_running_loop().time() - due_s if zero_at is None else zero_at
        await asyncio.sleep(max(0, zero_at + due_s - asyncio.get_running_loop().time()))
        battle.send({name: frame[name] for name in frame if name not in ("marks", "shots")})
