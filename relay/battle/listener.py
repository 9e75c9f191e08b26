"""How battles and their hosts reach the lobby. `relay.control.Worker` is the real listener."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from relay.battle.refusals import unknown_battle
from relay.battle.terms import BattleTerms
from tiltyard.messages import Manifest, Side
from verdicts import Verdict

if TYPE_CHECKING:
    from relay.battle.battle import Battle


@dataclass(frozen=True, slots=True)
class Open:
    """Asks for the battle that has this ref. A new one is active here before the answer."""

    terms: BattleTerms
    manifest: Manifest
    ref: str
    has_room: bool


@dataclass(frozen=True, slots=True)
class LookUp:
    """Asks about a battle that a host of this game has named, and that this worker lacks."""

    game: str
    battle: str
    stop: bool = False
    """Stop its stream, and answer once that is stored."""


@dataclass(frozen=True, slots=True)
class FindWorker:
    """Asks which other process should have a draining worker's new battles."""


@dataclass(frozen=True, slots=True)
class KeepRefs:
    """Gives the lobby the refs that release 0.2.0 kept in files: each one's battle, by its key."""

    refs: dict[str, str]


Request = Open | LookUp | FindWorker | KeepRefs


@dataclass(frozen=True, slots=True)
class Found:
    """The lobby's answer about a battle."""

    battle: str = ""
    """Empty if there is none, and this worker has no room for it."""
    live: bool = False
    delay_s: int | float | None = None
    verdict: Verdict[Side] | None = None
    """Its stored result."""
    url: str | None = None
    """The `/ws/host` of the process that has it, or should have it, if that is another."""


class Listener:
    """The methods that are not async run on the frame path, and must return quickly."""

    def changed(self, battle: "Battle") -> None:
        """Something that `State` holds may have changed."""

    def viewers_changed(self, battle: "Battle") -> None:
        self.changed(battle)

    def report(self) -> None:
        """Tell the lobby of the changes now, and not on the loop's next turn."""

    def released(self, battle: str) -> None:
        """A battle is no longer active here."""

    def hosts_changed(self, game: str) -> None:
        """A game's hosts, or the number of battles that they can take, may have changed."""

    def frame(self, battle: str, side: Side, message: bytes) -> None:
        """A side's own view of a room's battle: `{"type":"frame","t":…}`, ready to send as text.

        A frame too large for one message comes as several, all but the last with `more`.
        """

    def activity(self, battle: str, side: Side) -> None:
        """A player who is connected to the host directly gave some input."""

    def rejected(self, battle: str, side: Side, code: str, message: str) -> None:
        """The host refused a player's command."""

    async def ask(self, request: Request) -> Found:
        """Raises the lobby's Refusal, or `not_stored` if it gives no answer."""
        raise unknown_battle()

    async def replay_opened(self, battle: "Battle") -> None:
        """Bring a finished battle up to date, before anyone is shown it."""
