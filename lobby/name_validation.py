"""What people may call themselves, their cups and their maps: any script, on one line."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated

from disarm import skeleton_key
from pydantic import AfterValidator, BeforeValidator, StringConstraints

MAX_GIVEN_NAME = 100

# These would reorder the text that follows a name, wherever it is shown.
_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_CONTROLS = frozenset({"Cc", "Cs", "Zl", "Zp"})
# Fillers and variation selectors: letters, symbols or marks by category, yet drawn as nothing.
_BLANKS = {*"\u034f\u115f\u1160\u2800\u3164\uffa0", *map(chr, range(0xFE00, 0xFE10))}


def folded(name: str) -> str:
    """Return what two names share when they differ only in case, width or unseen characters."""
    drawn = "".join(filter(_is_drawn, name))
    return " ".join(unicodedata.normalize("NFKC", drawn).casefold().split())


def name_key(name: str) -> str:
    """Return what names share when they look alike: "Ann", "ANN_" and "Ann" with a Cyrillic A.

    It is stored, so a change to it needs a migration.
    """
    skeleton = skeleton_key(name, digit_policy="tr39")
    letters = "".join(
        c for c in skeleton if unicodedata.category(c)[0] not in "PZ" and _is_drawn(c)
    )
    # "I" looks like "l", and case does not count.
    return letters.replace("i", "l").replace("m", "rn") or folded(name)


def looks_like_bot(name: str, bots: Iterable[str]) -> bool:
    """True if a name begins with the word "bot", or is a bot's but for case and punctuation."""

    def words(text: str) -> list[str]:
        return re.findall(r"[^\W_]+", folded(text)) or [folded(text)]

    own = words(name)
    return own[0] == "bot" or any("".join(own) == "".join(words(bot)) for bot in bots)


def _is_drawn(character: str) -> bool:
    return character not in _BLANKS and unicodedata.category(character) != "Cf"


def _tidy(value: object) -> object:
    return value.strip() if isinstance(value, str) else value


def _is_control(character: str) -> bool:
    return character in _DIRECTION_OVERRIDES or unicodedata.category(character) in _CONTROLS


def without_controls(text: str) -> str:
    return "".join(" " if _is_control(character) else character for character in text).strip()


def _check(name: str) -> str:
    for character in name:
        if _is_control(character):
            raise ValueError(f"must not contain the control character U+{ord(character):04X}")
    if not folded(name):
        raise ValueError("must contain a visible character")
    return name


_TIDY, _CHECK = BeforeValidator(_tidy), AfterValidator(_check)

Name = Annotated[str, StringConstraints(min_length=1, max_length=40), _TIDY, _CHECK]
"""The name of a player or a map."""

Title = Annotated[str, StringConstraints(min_length=3, max_length=60), _TIDY, _CHECK]
"""The name of a cup."""

GivenName = Annotated[
    str,
    StringConstraints(min_length=1, max_length=MAX_GIVEN_NAME),
    BeforeValidator(lambda value: without_controls(value) if isinstance(value, str) else value),
]
"""A name from a game's token. Control characters become spaces: its player cannot retype it."""
