"""The OpenAPI document, made from the routes' own declarations."""

import inspect
import re
from collections.abc import Iterable
from http import HTTPStatus
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Any, get_args, get_origin

import orjson
from aiohttp import web
from pydantic import BaseModel, Field
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from lobby.web.routing import HTML, JSON, Role, Route, Routes

routes = Routes("Server")

_Json = dict[str, Any]
_Use = tuple[Any, JsonSchemaMode]

_SECURITY_SCHEMES = {
    "player": {
        "type": "http",
        "scheme": "bearer",
        "description": "A JWT signed by the game, or the token of a session.",
    },
    "host": {"type": "http", "scheme": "bearer", "description": "The server's host key."},
}


class Problem(BaseModel):
    """A refusal (RFC 9457)."""

    status: int
    title: str
    code: str = Field(description="The rule that was broken, for programs.")
    detail: str = Field(description="The same, for people.")
    field: str | None = Field(None, description="The first field at fault.")


class ApiDocument:
    """The description of every route that is neither a page nor a socket."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self._routes = [route for route in routes if route.media_type not in (None, HTML)]
        self._json = b""

    def as_json(self) -> bytes:
        """Return the document, which is made when it is first asked for."""
        self._json = self._json or orjson.dumps(_describe(self._routes))
        return self._json


@routes.get("/api/openapi.json", Role.ANYONE)
async def get_openapi(document: ApiDocument) -> web.Response:
    """Give this document."""
    return web.Response(body=document.as_json(), content_type=JSON)


def _describe(routes: list[Route]) -> _Json:
    uses: list[_Use] = [(Problem, "serialization")]
    for route in routes:
        uses += [
            (route.annotations[n], "validation")
            for n in ("body", "query")
            if n in route.annotations
        ]
        if answer := _answer_model(route):
            uses.append((answer, "serialization"))
    references, schemas = models_json_schema(uses, ref_template="#/components/schemas/{model}")
    paths: dict[str, _Json] = {}
    for route in routes:
        path = re.sub(r"\{(\w+):[^/]*\}", r"{\1}", route.path)
        operation = _operation(route, references, schemas["$defs"])
        paths.setdefault(path, {})[route.method.lower()] = operation
    problem = {"application/problem+json": {"schema": references[Problem, "serialization"]}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tiltyard", "version": _version()},
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "responses": {"Refused": {"description": "Refused.", "content": problem}},
            "securitySchemes": _SECURITY_SCHEMES,
        },
    }


def _operation(route: Route, references: dict[_Use, _Json], schemas: _Json) -> _Json:
    def schema_of(argument: str) -> _Json:
        name = references[route.annotations[argument], "validation"]["$ref"].rpartition("/")[2]
        return dict(schemas[name])

    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    operation: _Json = {
        "operationId": route.handler.__name__,
        "tags": [route.topic],
        "summary": summary,
        "description": description,
        "security": _security(route),
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in route.variables
        ],
        "responses": _responses(route, references),
    }
    if "query" in route.annotations:
        operation["parameters"] += _query_parameters(schema_of("query"))
    if "body" in route.annotations:
        operation["requestBody"] = {
            "required": "required" in schema_of("body"),
            "content": {JSON: {"schema": references[route.annotations["body"], "validation"]}},
        }
    return {key: value for key, value in operation.items() if value}


def _query_parameters(query: _Json) -> list[_Json]:
    return [
        {
            "name": name,
            "in": "query",
            "required": name in query.get("required", ()),
            "allowEmptyValue": True,
            "schema": schema,
        }
        for name, schema in query["properties"].items()
    ]


def _security(route: Route) -> list[_Json]:
    if route.role is Role.ANYONE:
        return [{}, {"player": []}] if "viewer" in route.annotations else []
    return [{route.role.name.lower(): []}]


def _responses(route: Route, references: dict[_Use, _Json]) -> _Json:
    status = 204 if route.annotations["return"] is type(None) else route.status
    success: _Json = {"description": HTTPStatus(status).phrase}
    if status != 204:
        answer = _answer_model(route)
        schema = {"schema": references[answer, "serialization"]} if answer else {}
        success["content"] = {route.media_type: schema}
    refused = {"$ref": "#/components/responses/Refused"}
    return {str(status): success, "4XX": refused, "503": refused}


def _answer_model(route: Route) -> type[BaseModel] | None:
    answer = route.annotations["return"]
    if get_origin(answer) is Annotated:
        answer = get_args(answer)[1]
    return answer if isinstance(answer, type) and issubclass(answer, BaseModel) else None


def _version() -> str:
    try:
        return version("tiltyard")
    except PackageNotFoundError:  # Run from a checkout that was never installed.
        return "unknown"
