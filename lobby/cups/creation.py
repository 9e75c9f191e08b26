"""From what an organiser asks for to the terms of a cup."""

from typing import Annotated, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    Field,
    StrictBool,
    StrictInt,
    TypeAdapter,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from cups import terms
from cups.errors import RuleError
from cups.presets import PRESETS, Format, Preset, PresetRules
from cups.record import LiveSettings, Person
from cups.terms import CupTerms, Points, Stage
from cups.validation import check_terms
from lobby.cups.settings import CupSettings
from lobby.cups.text_fields import Description, Note, StreamUrl
from lobby.identity.players import Player
from lobby.maps.catalogue import MapChoice, Maps
from lobby.maps.games import Games
from lobby.name_validation import Title
from tiltyard.messages import GameName, Manifest, Map, Pool, Word
from tiltyard_web.refusal import Refusal

_POOL: TypeAdapter[str] = TypeAdapter(Pool)
_PointValue = Annotated[float, Field(ge=-100, le=100)]


class NewStage(BaseModel):
    format: Format = "knockout"
    best_of: int = Field(1, description="1; among friends also 3; in an event also 5 or 7.")
    final_best_of: int | None = Field(None, description="In an event's bracket.")
    third_place: bool = Field(False, description="In an event's knockout.")
    groups: int = Field(1, description="In an event's league: how many, of at most 16 each.")
    rounds: int | None = Field(None, description="In Swiss. By default, until one is unbeaten.")
    advance: int | None = Field(
        None, description="How many go on to the second stage, from each group."
    )


class NewPoints(BaseModel):
    win: _PointValue = 1
    draw: _PointValue | None = Field(None, description="By default, halfway.")
    loss: _PointValue = 0


class NewTexts(BaseModel):
    """An empty text clears one."""

    description: Description | None = Field(None, description="Plain text, which may hold links.")
    stream_url: StreamUrl | None = Field(None, description="Where the cup is broadcast.")
    notice: Note | None = Field(None, description="Also shown on entrants' War Council.")

    @property
    def texts(self) -> dict[str, str]:
        return self.model_dump(include=set(NewTexts.model_fields), exclude_none=True)


class NewCup(NewTexts, NewStage):
    """Without `stages`, a cup has one stage, which its own fields describe."""

    name: Title
    preset: Preset = Field(
        "friends",
        description="`friends` is found by its link; `open` is listed; `event` has stages, "
        "check-in and an organiser who can correct results.",
    )
    seats: int = Field(
        description="friends: a knockout of 4, 8 or 16, or a league of 3 to 8. "
        "open: 4, 8, 16, 32 or 64. event: 2 to 256."
    )
    stages: list[NewStage] = Field([], max_length=8, description="In an event: one or two.")
    points: NewPoints = Field(NewPoints(), description="In an event's Swiss or league.")
    check_in: bool = Field(False, description="In an event: the start drops whoever has not.")
    public: bool | None = Field(None, description="An event is listed, unless this is false.")
    game: GameName | None = Field(None, description="Left out, the server's default.")
    plays: bool = Field(False, description="Also enter the organiser, who accepts `live`.")
    options: dict[Word, StrictBool | StrictInt | Word] = Field(
        {}, max_length=32, description="The game's rule options, as its manifest offers them."
    )
    map: MapChoice = Field(
        "random", description="A seed or a name. In an open cup, only games on it count."
    )
    round_maps: dict[int, MapChoice] = Field(
        {}, max_length=32, description="Another map, by round."
    )
    pool: list[MapChoice] = Field(
        [], max_length=16, description="3 to 7 maps to vote on. A text in its place is `host_pool`."
    )
    host_pool: Pool = Field("", description="Only this pool's hosts get its battles.")
    vetoes: int | None = Field(None, description="For each player; with a pool, 1 by default.")
    bot: Word | None = Field(None, description="The bot in empty seats; left out, they are byes.")
    start_when_full: bool | None = Field(None, description="Among friends, true by default.")
    starts_at: AwareDatetime | None = None
    round_days: int | None = Field(
        None, description="1 to 7, and 3 by default. Not in an open cup."
    )
    round_minutes: float | None = Field(None, description="10 to 240 makes it a same-day cup.")
    live: bool = True
    delay_s: float | None = Field(None, description="One of the delays on offer.")
    listed: bool = Field(False, description="Show its live matches to everyone on LIVE.")

    @field_validator("pool", mode="wrap", json_schema_input_type=list[MapChoice] | Pool)
    @classmethod
    def _maps_or_a_text(cls, pool: object, as_maps: ValidatorFunctionWrapHandler) -> object:
        return _POOL.validate_python(pool) if isinstance(pool, str) else as_maps(pool)

    @model_validator(mode="after")
    def _a_text_names_the_hosts(self) -> Self:
        """As it does in a room and in the queue."""
        if isinstance(self.pool, str):
            self.host_pool, self.pool = self.pool, []
        return self


async def terms_of(
    new: NewCup, settings: CupSettings, games: Games, maps: Maps, now: float
) -> CupTerms:
    """Raises RuleError or Refusal."""
    game, rules = new.game or games.default, PRESETS[new.preset]
    games.require_host(game, new.host_pool)
    manifest = games.manifest(game, new.host_pool)
    # Until a host has described its game, there is nothing to check options and bots against.
    described = manifest != Manifest()
    if described and new.bot is not None and new.bot not in manifest.bots:
        offered = ", ".join(manifest.bots) or "none"
        raise RuleError("unknown_bot", f"This game's bots are: {offered}.", "bot")
    for field, is_set in (
        ("map", new.map != "random"),
        ("pool", new.pool),
        ("round_maps", new.round_maps),
    ):
        if is_set and not manifest.has_maps:
            raise RuleError("no_maps", "This game has no maps.", field)
    starts_at = new.starts_at.timestamp() if new.starts_at else None
    check_start(starts_at, settings, now)
    stages = stages_of(new, new.stages, new.seats, rules)
    made = CupTerms(
        name=new.name,
        game=game,
        preset=new.preset,
        format=stages[0].format,
        seats=new.seats,
        round_s=round_length(new.round_days, new.round_minutes, rules, settings),
        lifetime_s=settings.cup_kept_s
        if rules.at_old_age == "removed"
        else settings.cup_lifetime_s,
        grace_s=settings.cup_grace_s,
        unstarted_s=settings.cup_unstarted_s,
        best_of=stages[0].best_of,
        options=games.options(game, new.options, new.host_pool) if described else new.options,
        maps=await _maps(new, game, maps),
        bot=new.bot,
        start_when_full=rules.starts_when_full
        if new.start_when_full is None
        else new.start_when_full,
        starts_at=starts_at,
        stages=stages if new.stages or rules.stages else (),
        points=points_of(new.points),
        check_in=new.check_in,
        has_maps=manifest.has_maps,
        public=new.public,
        host_pool=new.host_pool,
    )
    check_terms(made, listed_stages=bool(new.stages))
    return made


def check_start(starts_at: float | None, settings: CupSettings, now: float) -> None:
    if starts_at is not None and not now < starts_at <= now + settings.cup_start_within_s:
        days = f"{settings.cup_start_within_s / 86_400:g} days"
        raise RuleError("bad_start", f"The start must be within the next {days}.", "starts_at")


def live_of(new: NewCup, settings: CupSettings) -> LiveSettings:
    check_delay(new.delay_s, settings)
    delay_s = settings.default_delay_s if new.delay_s is None else new.delay_s
    return LiveSettings(new.live, delay_s, new.listed)


def check_delay(delay_s: float | None, settings: CupSettings) -> None:
    if delay_s is not None and delay_s not in settings.delays_s:
        offered = ", ".join(f"{delay:g}" for delay in settings.delays_s)
        raise RuleError("bad_delay", f"The delays on offer are {offered} s.", "delay_s")


def person_of(player: Player) -> Person:
    return Person(player.id, player.name, player.confirmed, player.rating)


def cups_map(chosen: Map) -> terms.Map:
    seed = chosen.seed if isinstance(chosen.seed, int) else None
    return terms.Map(chosen.name or "", seed, chosen.width, chosen.height)


def stages_of(
    new: NewStage, listed: list[NewStage], seats: int, rules: PresetRules
) -> tuple[Stage, ...]:
    """The `listed` stages, or else the one that the cup's own fields describe."""
    for name, field in NewStage.model_fields.items():
        if name in ("format", "best_of") or getattr(new, name) == field.default:
            continue
        if not rules.stages:
            raise RuleError("event_only", f"Only an event can set {name}.", name)
        if listed:
            raise RuleError("bad_stages", f"With stages, {name} belongs in a stage.", name)
    stages = []
    for at, asked in enumerate(listed or [new], 1):
        fields = {name: getattr(asked, name) for name in NewStage.model_fields}
        if "best_of" not in asked.model_fields_set:
            fields["best_of"] = new.best_of
        if at < len(listed) and asked.advance is None:
            fields["advance"] = 2 if asked.groups > 1 else min(8, max(2, seats // 2))
        stages.append(Stage(**fields))
    return tuple(stages)


def points_of(new: NewPoints) -> Points:
    draw = round((new.win + new.loss) / 2, 2) if new.draw is None else new.draw
    if any(round(value, 2) != value for value in (new.win, draw, new.loss)):
        raise RuleError("bad_points", "Points have at most two decimals.", "points")
    return Points(new.win, draw, new.loss)


def round_length(
    days: int | None, minutes: float | None, rules: PresetRules, settings: CupSettings
) -> float:
    if minutes is not None:
        if days is not None:
            raise RuleError("bad_clock", "Give a round days or minutes, not both.", "round_minutes")
        least, most = settings.cup_min_round_minutes, settings.cup_max_round_minutes
        if not least <= minutes <= most:
            message = f"A same-day round has {least:g} to {most:g} minutes."
            raise RuleError("bad_clock", message, "round_minutes")
        return minutes * 60
    if rules.clock == "match":
        if days is not None:
            message = f"In an open cup a match has {settings.cup_match_s / 3600:g} hours."
            raise RuleError("friends_only", message, "round_days")
        return settings.cup_match_s
    if days is None:
        return settings.cup_round_days * 86_400
    if not 1 <= days <= settings.cup_max_round_days:
        message = f"A round has 1 to {settings.cup_max_round_days} days."
        raise RuleError("bad_clock", message, "round_days")
    return days * 86_400


async def _maps(new: NewCup, game: str, maps: Maps) -> terms.Maps:
    # Where any game counts, it may be played in the game's own lobby, on a map known only there.
    unpublished_ok = PRESETS[new.preset].games_counted == "any"

    async def resolve_choice(choice: str | int, field: str) -> terms.Map | None:
        if choice == "random":
            return None
        try:
            return cups_map(await maps.resolve(game, choice, unpublished_ok=unpublished_ok))
        except Refusal as refusal:
            raise RuleError(refusal.code, f"No map named {choice!r} is published.", field) from None

    return terms.Maps(
        await resolve_choice(new.map, "map"),
        {
            number: await resolve_choice(choice, "round_maps")
            for number, choice in new.round_maps.items()
        },
        tuple([await resolve_choice(choice, "pool") for choice in new.pool]),
        min(1, len(new.pool)) if new.vetoes is None else new.vetoes,
    )
