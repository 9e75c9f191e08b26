"""Gives the words of refusals and of endings to static/refusals.js and static/endings.js."""

import orjson
from aiohttp import web

from tiltyard_web.error_codes import ERRORS, GAME_ERROR, Error
from tiltyard_web.routing import Role, Routes
from verdicts.words import CALLED_OFF, FORFEITS, retreat_words

routes = Routes()


@routes.get("/static/refusal-words.js", Role.ANYONE)
async def refusal_words() -> web.Response:
    by_code = {code: _as_json(row) for code, row in ERRORS.items()}
    return _script(byCode=by_code, other=_as_json(GAME_ERROR))


@routes.get("/static/ending-words.js", Role.ANYONE)
async def ending_words() -> web.Response:
    retreated = {battle: retreat_words(battle)[1] for battle in ("battle", "other")}
    return _script(forfeits=FORFEITS, calledOff=CALLED_OFF, retreated=retreated)


def _as_json(row: Error) -> dict[str, object]:
    return {"title": row.title, "text": row.text, "onward": row.onward._asdict()}


def _script(**table: object) -> web.Response:
    body, headers = b"export default %s;\n" % orjson.dumps(table), {"Cache-Control": "max-age=300"}
    return web.Response(body=body, content_type="text/javascript", headers=headers)
