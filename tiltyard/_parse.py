"""Turn the server's messages into models."""

from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")


def known_message(models: TypeAdapter[T], message: dict[str, Any]) -> T | None:
    """The message as its model, or None for a type that only a newer server knows."""
    try:
        return models.validate_python(message)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "union_tag_invalid" and not first["loc"]:
            return None
        raise
