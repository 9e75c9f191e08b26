"""A request's body and query, read into their models or refused by field."""

import asyncio
import codecs
from functools import cache
from typing import TypeVar

from aiohttp import web
from aiohttp.http import HttpProcessingError
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails, from_json, to_json

from tiltyard_web.json_input import JsonReader
from tiltyard_web.refusal import Refusal
from tiltyard_web.refusal_words import field_advice

_M = TypeVar("_M", bound=BaseModel)

MAX_BODY_BYTES = 64 * 1024
_BODY_TIMEOUT_S = 30


class PageQuery(BaseModel):
    page: int = Field(1, ge=1, le=100_000)


async def read_body(request: web.Request, model: type[_M]) -> _M:
    """Read the body as JSON, whatever its Content-Type says. An empty one is `{}`."""
    text = (await _read_bytes(request)).removeprefix(codecs.BOM_UTF8).strip() or b"{}"
    try:
        value = from_json(text, allow_inf_nan=False)  # A model's own parser lets NaN through.
    except ValueError as error:
        raise Refusal("bad_json", f"The body is not JSON: {error}.") from None
    text = to_json(_reader(model).normalize(value))
    if faults := _wrong_types(text, model):
        raise _refusal(faults)
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise _refusal(error.errors()) from None


def read_query(request: web.Request, model: type[_M]) -> _M:
    """Read the query. A parameter left empty, as a form sends it, is one left out."""
    try:
        return model.model_validate({name: text for name, text in request.query.items() if text})
    except ValidationError as error:
        raise _refusal(error.errors()) from None


@cache
def _reader(model: type[BaseModel]) -> JsonReader[BaseModel]:
    return JsonReader(model)


async def _read_bytes(request: web.Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_S):
            while piece := await request.content.read(MAX_BODY_BYTES):
                body += piece
                if len(body) > MAX_BODY_BYTES:
                    message = f"A body may have {MAX_BODY_BYTES} bytes."
                    raise Refusal("too_large", message)
    except TimeoutError:
        message = f"A body must arrive within {_BODY_TIMEOUT_S} s."
        raise Refusal("too_slow", message) from None
    except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
        raise Refusal("bad_body", "The body is cut short, or wrongly encoded.") from None
    return bytes(body)


def _wrong_types(text: bytes, model: type[BaseModel]) -> list[ErrorDetails]:
    """Find where "yes" would pass for true, or true for 1.

    Strict mode alone would refuse too much: seconds since the epoch for a time, for one.
    """
    try:
        model.model_validate_json(text, strict=True)
    except ValidationError as error:
        return [
            fault
            for fault in error.errors()
            if fault["type"] == "bool_type"
            or (fault["type"] in ("int_type", "float_type") and type(fault["input"]) is not float)
        ]
    return []


def _refusal(errors: list[ErrorDetails]) -> Refusal:
    """Name every field at fault, and never repeat a value: it may be a password."""
    faults = [
        (".".join(map(str, fault["loc"]))[:100], fault["msg"].removeprefix("Value error, "))
        for fault in errors[:10]
    ]
    message = "; ".join(f"{field}: {fault}" if field else fault for field, fault in faults)
    advice = field_advice(errors[0])
    return Refusal("bad_field", message, field=faults[0][0], advice=advice)
