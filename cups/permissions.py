"""Who may do what to a cup, and when. Actions and the pages' buttons ask the same checks."""

from collections.abc import Callable, Mapping
from typing import Literal

from cups.dependent_matches import free_byes
from cups.errors import RuleError
from cups.presets import MAX_SEATS
from cups.view import State, View

Permission = Literal[
    "enter",
    "leave",
    "check_in",
    "withdraw",
    "start",
    "cancel",
    "add_entrant",
    "seed",
    "name_organisers",
    "remove",
    "disqualify",
    "pause",
    "resume",
    "rename",
    "set_start",
    "set_round_length",
    "set_live",
    "drop",
    "reinstate",
    "swap",
    "name_casters",
    "describe",
    "reshape",
]
_Check = Callable[[View], None]


def require(view: View, permission: Permission) -> None:
    """Raise a RuleError unless the viewer may do this now."""
    _CHECKS[permission](view)


def allowed(own: View, organising: View) -> list[Permission]:
    """All that a viewer may do now, given their own view and `CupViews.for_organising`."""
    granted = []
    for permission, check in _CHECKS.items():
        try:
            check(own if permission in ("enter", "leave", "check_in", "withdraw") else organising)
        except RuleError:
            continue
        granted.append(permission)
    return granted


def require_room_for(view: View, more: int) -> None:
    """Before the start, there is a seat or a place on the waiting list for this many more."""
    seats, waiting = view.terms.seats, view.terms.rules.waiting_list
    if len(view.entries) + more > seats + waiting:
        also = f", and the waiting list holds {waiting}" if waiting else ""
        raise RuleError("cup_full", f"All {seats} seats are taken{also}.")


def require_manager(view: View) -> None:
    view.require_organiser()
    if not view.terms.rules.managed:
        raise RuleError("event_only", "Only the organiser of an event can do that.")


def require_check_in(view: View) -> None:
    if not view.terms.check_in:
        raise RuleError("no_check_in", "This cup has no check-in.")
    view.require("open")


def _only(who: _Check, *states: State) -> _Check:
    """The check of an action that this person may take while the cup is in one of these states."""

    def check(view: View) -> None:
        who(view)
        view.require(*states)

    return check


def _enter(view: View) -> None:
    if view.viewer in view.entries:
        raise RuleError("already_entered", "You have a seat in this cup already.")
    require_room_for(view, 1)
    view.require("open")


def _leave(view: View) -> None:
    view.require("open")
    view.entry_of(view.viewer or "")


def _check_in(view: View) -> None:
    require_check_in(view)
    if view.own_entry().checked_in:
        raise RuleError("already_checked_in", "You have checked in.")
    if not view.is_check_in_open:
        raise RuleError("check_in_not_open", "Check-in opens an hour before the start.")


def _withdraw(view: View) -> None:
    view.own_entry()
    view.require("running")
    if not view.is_in(view.viewer):
        raise RuleError("nothing_to_play", "You have no match left in this cup.")


def _start(view: View) -> None:
    view.require_organiser()
    view.require("open")
    if (starters := len(view.starters)) < view.terms.fewest_players:
        has = f"{starters} checked in" if view.terms.check_in else starters
        message = f"This cup needs {view.terms.fewest_players} players to start, and has {has}."
        raise RuleError("too_few_players", message)


def _require_maker(view: View) -> None:
    view.require_organiser()
    if view.viewer != view.organiser.id:
        raise RuleError("not_organiser", "Only the organiser who made the cup may do that.")


def _cancel(view: View) -> None:
    _require_maker(view)
    if view.terms.rules.cancel_until == "started":
        view.require("open")
    view.require("open", "running")


def _add_entrant(view: View) -> None:
    require_manager(view)
    view.require("open", "running")
    if view.state == "open":
        require_room_for(view, 1)
    elif view.terms.format == "swiss":
        if not view.stages[0].rounds_to_draw:
            raise RuleError("no_place", "The last Swiss round has been drawn.")
        if len(view.entries) >= MAX_SEATS:
            raise RuleError("cup_full", f"An event holds at most {MAX_SEATS} players.")
    elif view.terms.format == "league":
        raise RuleError("no_place", "A league takes nobody after its start.")
    elif not free_byes(view):
        raise RuleError("no_place", "No bye is left whose player has yet to begin the next match.")


def _name_organisers(view: View) -> None:
    _require_maker(view)
    require_manager(view)


def _pause(view: View) -> None:
    require_manager(view)
    view.require("running")
    if view.paused:
        raise RuleError("already_paused", "This cup is paused.")


def _resume(view: View) -> None:
    require_manager(view)
    view.require("running")
    if not view.paused:
        raise RuleError("not_paused", "This cup is not paused.")


def _rename(view: View) -> None:
    view.require_organiser()
    if not view.terms.rules.managed:
        view.require("open")


_CHECKS: Mapping[Permission, _Check] = {
    "enter": _enter,
    "leave": _leave,
    "check_in": _check_in,
    "withdraw": _withdraw,
    "start": _start,
    "cancel": _cancel,
    "add_entrant": _add_entrant,
    "seed": _only(require_manager, "open"),
    "name_organisers": _name_organisers,
    "remove": _only(View.require_organiser, "open"),
    "disqualify": _only(require_manager, "running", "finished"),
    "pause": _pause,
    "resume": _resume,
    "rename": _rename,
    "set_start": _only(View.require_organiser, "open"),
    "set_round_length": _only(require_manager, "open", "running"),
    "set_live": _only(View.require_organiser, "open", "running"),
    "drop": _only(require_manager, "running"),
    "reinstate": _only(require_manager, "running", "finished"),
    "swap": _only(require_manager, "running"),
    "name_casters": _only(require_manager, "open", "running"),
    "describe": View.require_organiser,
    "reshape": _only(require_manager, "open"),
}
