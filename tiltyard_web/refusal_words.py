"""What pages tell people about a refusal: through `explain`, or static/refusals.js in a script."""

from pydantic_core import ErrorDetails

from tiltyard_web.error_codes import ERRORS, GAME_ERROR, Error
from tiltyard_web.refusal import Refusal


def explain(refusal: Refusal) -> Error:
    """Return the words for a refusal. One raised with `advice=` has that as its text."""
    row = ERRORS.get(refusal.code, GAME_ERROR)
    return row._replace(text=str(refusal.details.get("advice") or row.text or refusal.message))


def field_advice(fault: ErrorDetails) -> str:
    """Return what a form says under a field that failed validation."""
    kind, limits = fault["type"], fault.get("ctx", {})
    if kind == "missing" or (kind == "string_too_short" and limits["min_length"] == 1):
        return "Fill this in."
    if kind == "value_error":  # from our own validators, which finish the sentence "This …"
        text = str(limits["error"])
        return f"This {text}." if text.startswith("must ") else text
    if kind.startswith(("int_", "float_")):
        return "Enter a whole number." if kind.startswith("int_") else "Enter a number."
    if kind.startswith(("date", "time")):
        return "Enter a date and a time."
    if kind in _LIMITS:
        return _LIMITS[kind].format(**limits)
    return "This cannot be used. Choose or enter something else."


_LIMITS = {
    "string_too_short": "Use at least {min_length} characters.",
    "string_too_long": "Use at most {max_length} characters.",
    "too_short": "Choose at least {min_length}.",
    "too_long": "Choose at most {max_length}.",
    "greater_than": "Enter a number above {gt}.",
    "greater_than_equal": "Enter {ge} or more.",
    "less_than": "Enter a number below {lt}.",
    "less_than_equal": "Enter {le} or less.",
}
