"""A short way to call a running server's API."""

from dataclasses import dataclass
from typing import Any

HOST = object()
"""`as_=HOST` sends the host key."""


@dataclass
class Answer:
    status: int
    body: Any
    headers: Any
    cookies: Any

    def __getitem__(self, key):
        return self.body[key]

    @property
    def refusal(self):
        """The status and the code, of an answer that must be a problem."""
        assert self.headers["Content-Type"].startswith("application/problem+json"), self
        return self.status, self.body["code"]


class Site:
    """A server (`url`, `token`, `stop`, `start`…) and a client that keeps no cookies."""

    def __init__(self, server, http):
        self.server = server
        self.http = http

    def __getattr__(self, name):
        return getattr(self.server, name)

    async def call(self, method, path, body=None, *, as_=None, headers=None, data=None):
        """`as_` is a player's id, or HOST."""
        headers = dict(headers or {})
        if as_ is not None:
            token = self.server.host_key if as_ is HOST else self.server.token(as_)
            headers["Authorization"] = f"Bearer {token}"
        async with self.http.request(
            method, self.url + path, json=body, data=data, headers=headers, allow_redirects=False
        ) as response:
            if response.content_type.endswith("json"):
                content = await response.json(content_type=None)
            else:
                content = (await response.read()).decode(errors="replace")
            return Answer(response.status, content, response.headers, response.cookies)

    async def sign_in(self, page, player, name=None, then="/"):
        """Give a browser a session, by the call that the sign-in page makes, and open `then`."""
        body = {"token": self.token(player, name)}
        url = f"{self.url}/api/sessions/token"
        await page.request.post(url, data=body, fail_on_status_code=True)
        await page.goto(self.url + then)
