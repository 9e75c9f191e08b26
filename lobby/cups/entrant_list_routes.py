"""Previews a list of entrants, by entering it in a copy of the cup."""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field, StrictInt, ValidationError

from cups import entries
from cups.errors import RuleError
from cups.permissions import require, require_manager
from cups.record import Person
from cups.secrecy import CupViews, seen_by
from lobby.cups.cache import CupCache
from lobby.cups.entering import ListedPlayer
from lobby.cups.entrant_list import (
    ListedEntrant,
    ListError,
    Table,
    clear_columns,
    read_entrants,
    read_table,
)
from lobby.cups.player_lookup import PlayerLookup, PlayerRef
from lobby.cups.transactions import refusing
from lobby.identity.players import Player
from lobby.store import Store
from tiltyard_web.refusal import Refusal
from tiltyard_web.routing import Role, Routes

routes = Routes("Cups")

Column = Literal["name", "id", "seed"]


class ListText(BaseModel):
    text: str = Field(description="A name on each line, or a table as CSV or as copied.")
    columns: dict[Column, StrictInt | str | None] = Field(
        {}, description="Each by its title or its index from 0, or null for none."
    )
    has_titles: bool | None = Field(None, description="Whether the table has a row of titles.")
    seed: bool = Field(False, description="Make the list the top seeds, in its order.")


class PreviewRow(BaseModel):
    line: int
    id: str | None = Field(description="The player's. Null for an invitation.")
    name: str | None
    status: Literal["new", "entered", "repeated", "refused"] = "refused"
    problem: str | None = Field(None, description="Why this player cannot be entered.")
    has_account: bool = Field(False, description="The player has signed in here.")
    invited: bool = Field(False, description="Nobody has this name. Its seat has a link.")
    seed: int | None = Field(None, description="The seed that it will have. Null goes by rating.")
    place: Literal["seat", "waiting", "late"] | None = None
    waiting_place: int | None = Field(None, description="On the waiting list, from 1.")


class ListLayout(BaseModel):
    titles: list[str] = Field(description="Empty texts if the list has no row of titles.")
    examples: list[str] = Field(description="The first value of each column.")
    columns: dict[str, int | None] = Field(
        description="Those taken, from 0. With neither a name nor an id, there are no rows."
    )


class ListPreview(ListLayout):
    rows: list[PreviewRow] = Field(description="By seed; those without one follow as listed.")
    players: list[ListedPlayer] = Field(description="What to send to `POST …/entries`.")
    has_seeds: bool = Field(description="The list gives seeds, or is numbered.")
    skipped_lines: list[int] = Field(description="Lines that name nobody, such as a title.")


@routes.post("/api/cups/{cup_id}/entries/preview", Role.PLAYER)
async def preview_entrants(
    cup_id: str, body: ListText, player: Player, cache: CupCache, store: Store
) -> ListPreview:
    """As an organiser, see whom a pasted list or a CSV file names. It changes nothing."""
    views, layout = await cache.require(store, cup_id), None
    with refusing():
        require_manager(views.for_organising(player.id))
    try:
        table = await asyncio.to_thread(read_table, body.text, body.has_titles)
        words = {cell for cells in table.rows.values() for cell in cells if cell}
        lookup = await PlayerLookup.of(store, views.cup, words)
        layout = await asyncio.to_thread(_layout, table, body, lookup)
        listed = read_entrants(table, layout.columns)
        refs = [_reference(entrant, table, lookup) for entrant in listed]
    except ListError as error:
        found = layout.model_dump() if layout else {}
        raise Refusal("bad_list", str(error), field="text", line=error.line, **found) from None
    with refusing():
        rows, players = _try_entering(views, player.id, lookup, listed, refs, in_order=body.seed)
    return ListPreview(
        **layout.model_dump(),
        rows=rows,
        players=players,
        has_seeds=any(entrant.seed for entrant in listed),
        skipped_lines=sorted({*table.lines} - {entrant.line for entrant in listed}),
    )


def _layout(table: Table, asked: ListText, lookup: PlayerLookup) -> ListLayout:
    columns = clear_columns(table, lookup.knows_name)
    for what, column in asked.columns.items():
        at = column
        if isinstance(at, str):
            at = table.titles.index(at) if table.titles.count(at) == 1 else -1
        if at is not None and not 0 <= at < len(table.titles):
            message = f"The list has no one column “{column}”."
            raise Refusal("bad_list", message, field=f"columns.{what}")
        # A column that is chosen for one thing is no longer taken for another.
        columns = {other: None if taken == at else taken for other, taken in columns.items()}
        columns[what] = at
    examples = [next(filter(None, cells), "") for cells in zip(*table.rows.values(), strict=True)]
    return ListLayout(titles=table.titles, examples=examples, columns=columns)


def _reference(entrant: ListedEntrant, table: Table, lookup: PlayerLookup) -> PlayerRef:
    name, is_plain = entrant.name, not any(table.titles) and not entrant.id
    if is_plain and name and lookup.knows_id(name) and not lookup.knows_name(name):
        return PlayerRef(id=name)
    try:
        return PlayerRef(id=entrant.id, name=name)
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise ListError(entrant.line, f"the {field} is too long, or is not plain text.") from None


def _try_entering(
    views: CupViews,
    actor: str,
    lookup: PlayerLookup,
    listed: list[ListedEntrant],
    refs: list[PlayerRef],
    *,
    in_order: bool,
) -> tuple[list[PreviewRow], list[ListedPlayer]]:
    view, cup = views.for_organising(actor), views.cup.draft()
    left = entries.places_left(view)
    rows: list[PreviewRow] = []
    taken: dict[Person, PreviewRow] = {}
    seeds: dict[str, int] = {}
    for entrant, ref in zip(listed, refs, strict=True):
        rows.append(row := PreviewRow(line=entrant.line, id=ref.id, name=ref.name))
        try:
            person = lookup.find(ref)
            row.invited = isinstance(person, entries.Invitee)
            row.id, row.name = None if row.invited else person.id, person.name
            row.has_account = lookup.has_account(person.id)
            is_new = person not in taken and person.id not in cup.entries
            if seat := lookup.take_invited_seat(person):
                entries.replace_invitation(cup, actor, seat, person, views.now)
            elif is_new:
                entries.require_enterable(cup, person)
                require(view, "add_entrant")
                if (left := left - 1) < 0:
                    raise RuleError("no_place", "The lines above take the last places.")
        except (Refusal, RuleError) as error:
            row.problem = error.message
            continue
        row.status = "new" if is_new else "repeated" if person in taken else "entered"
        seed = len(taken) + 1 if in_order else entrant.seed
        if taken.setdefault(person, row) is row and seed and view.state == "open":
            seeds[person.id] = seed
    entries.add_entrants(cup, actor, list(taken), views.now)
    if seeds:
        entries.give_seeds(cup, actor, seeds, views.now)

    after = seen_by(cup, None, views.now)
    seeds_after = after.seeds(1) or {id_: at for at, id_ in enumerate(cup.seeds, 1) if id_}
    waiting = {id_: at for at, id_ in enumerate(after.waiting_list, 1)}
    for person, row in taken.items():
        row.seed, row.waiting_place = seeds_after.get(person.id), waiting.get(person.id)
        is_late = person.id in after.late_entrants
        row.place = "waiting" if row.waiting_place else "late" if is_late else "seat"
    return rows, [
        ListedPlayer(id=row.id, name=row.name, seed=seeds.get(person.id))
        for person, row in taken.items()
    ]
