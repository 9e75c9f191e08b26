"""The OpenAPI document, made from the routes' own declarations."""

import inspect
import re
from http import HTTPStatus
from importlib.metadata import version
from typing import Annotated, Any, get_args, get_origin

import orjson
from aiohttp import web
from pydantic import BaseModel, Field
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from tiltyard_web.callers import SETTINGS
from tiltyard_web.dispatch import ROUTES
from tiltyard_web.routing import HTML, JSON, Role, Route, Routes

routes = Routes("Server")

_Json = dict[str, Any]
_Use = tuple[Any, JsonSchemaMode]

_SECURITY_SCHEMES = {
    "player": {
        "type": "http",
        "scheme": "bearer",
        "description": "A JWT signed by the game, or the token of a session.",
    },
    "host": {"type": "http", "scheme": "bearer", "description": "The host key, or an issued key."},
}
_SECURITY: dict[Role, list[_Json]] = {
    Role.ANYONE: [],
    Role.SPECTATOR: [{}, {"player": []}],
    Role.PLAYER: [{"player": []}],
    Role.STAFF: [{"player": []}],
    Role.HOST: [{"host": []}],
    Role.METRICS: [{"host": []}],
}


class Problem(BaseModel):
    """A refusal (RFC 9457)."""

    status: int
    title: str
    code: str = Field(description="The rule that was broken, for programs.")
    detail: str = Field(description="The same, for developers.")
    field: str | None = Field(None, description="The first field at fault.")
    advice: str | None = Field(None, description="A sentence for players, if `detail` is not one.")


class ApiDocument:
    """The description of every route that has a topic, and is neither a page nor a socket."""

    def __init__(self) -> None:
        self._json = b""

    @routes.get("/api/openapi.json", Role.ANYONE)
    async def get_openapi(self, request: web.Request) -> web.Response:
        """Give this document."""
        if not self._json:
            api = [r for r in request.app[ROUTES] if r.topic and r.media_type not in (None, HTML)]
            self._json = orjson.dumps(_describe(api, request.app[SETTINGS].base_path))
        return web.Response(body=self._json, content_type=JSON)


def _describe(api: list[Route], base_path: str) -> _Json:
    uses: list[_Use] = [(Problem, "serialization")]
    for route in api:
        types = route.annotations
        uses += [(types[name], "validation") for name in ("body", "query") if name in types]
        if answer := _answer_model(route):
            uses.append((answer, "serialization"))
    references, schemas = models_json_schema(uses, ref_template="#/components/schemas/{model}")
    paths: dict[str, _Json] = {}
    for route in api:
        path = re.sub(r"\{(\w+):[^/]*\}", r"{\1}", route.path)
        described = _describe_operation(route, references, schemas["$defs"])
        paths.setdefault(path, {})[route.method.lower()] = described
    problem = {"application/problem+json": {"schema": references[Problem, "serialization"]}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tiltyard", "version": version("tiltyard")},
        "servers": [{"url": base_path or "/"}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "responses": {"Refused": {"description": "Refused.", "content": problem}},
            "securitySchemes": _SECURITY_SCHEMES,
        },
    }


def _describe_operation(route: Route, references: dict[_Use, _Json], schemas: _Json) -> _Json:
    def schema_of(model: type[BaseModel]) -> _Json:
        return dict(schemas[references[model, "validation"]["$ref"].rpartition("/")[2]])

    query, body = route.annotations.get("query"), route.annotations.get("body")
    knows_viewer = route.role is Role.ANYONE and "viewer" in route.annotations
    summary, _, description = (inspect.getdoc(route.handler) or "").partition("\n\n")
    described: _Json = {
        "operationId": route.handler.__name__,
        "tags": [route.topic],
        "summary": summary,
        "description": description,
        "security": _SECURITY[Role.SPECTATOR if knows_viewer else route.role],
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
            for name in route.variables
        ],
        "responses": _responses(route, references),
    }
    if query:
        described["parameters"] += _query_parameters(schema_of(query))
    if body:
        described["requestBody"] = {
            "required": "required" in schema_of(body),
            "content": {JSON: {"schema": references[body, "validation"]}},
        }
    return {key: value for key, value in described.items() if value}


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


def _responses(route: Route, references: dict[_Use, _Json]) -> _Json:
    status = 204 if route.annotations["return"] is type(None) else route.status
    answer = _answer_model(route)
    success: _Json = {"description": HTTPStatus(status).phrase}
    if status != 204:
        schema = {"schema": references[answer, "serialization"]} if answer else {}
        success["content"] = {route.media_type: schema}
    refused = {"$ref": "#/components/responses/Refused"}
    return {str(status): success, "4XX": refused, "503": refused}


def _answer_model(route: Route) -> type[BaseModel] | None:
    answer = route.annotations["return"]
    if get_origin(answer) is Annotated:
        answer = get_args(answer)[1]
    return answer if isinstance(answer, type) and issubclass(answer, BaseModel) else None
