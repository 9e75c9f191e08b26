"""`tiltyard admin status`: the running server's processes and hosts, with their load."""

from collections.abc import Sequence
from pathlib import Path

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from lobby.status_file import STATUS_FILE, WRITE_EVERY_S, ProcessStatus, ServerStatus
from tiltyard_cli.data_folder import find_data
from tiltyard_cli.settings import data_flag, settings_flag
from tiltyard_web.clock import Clock

_STALE_AFTER_S = 5 * WRITE_EVERY_S


@click.command("status")
@data_flag
@settings_flag
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def command(data: Path | None, settings_file: Path | None, as_json: bool) -> None:
    """List the lobby, its workers, edges and hosts, with their load."""
    data = find_data(settings_file, data)
    try:
        status = ServerStatus.model_validate_json((data / STATUS_FILE).read_bytes())
    except FileNotFoundError:
        raise click.ClickException(f"No lobby is running on {data}.") from None
    if (age_s := Clock().now() - status.written_at) > _STALE_AFTER_S:
        raise click.ClickException(
            f"The lobby on {data} last reported {age_s:.0f} s ago: "
            "it has stopped, or its disk is full."
        )
    if as_json:
        click.echo(status.model_dump_json())
        return
    console = Console(width=200, highlight=False)
    console.print(_processes(status.processes))
    console.print()
    console.print(_hosts(status.processes))


def _processes(processes: list[ProcessStatus]) -> Table:
    rows = [
        (
            *(_label(each), each.url, f"{each.load.cores:.2f}"),
            *(each.load.battles, each.load.spectators, len(each.load.hosts)),
            each.problem or ("draining" if each.load.draining else "running"),
        )
        for each in processes
    ]
    return _table(("Process", "URL", "Cores", "Battles", "Spectators", "Hosts", "State"), rows)


def _hosts(processes: list[ProcessStatus]) -> Table:
    rows = [
        (host.game, _label(each), host.battles, host.capacity, host.pool)
        for each in processes
        for host in each.load.hosts
    ]
    return _table(("Host of", "On", "Battles", "Capacity", "Pool"), rows)


def _label(process: ProcessStatus) -> str:
    return f"{process.kind} {process.name}".strip()


def _table(headings: tuple[str, ...], rows: Sequence[Sequence[object]]) -> Table:
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    return table
