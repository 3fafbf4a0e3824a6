"""Prefect's server as it is started here: it also serves reports, and outwaits a busy database."""

import asyncio
import random
from contextlib import suppress

from prefect.server.api import server
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from causal_core.flows.pages import MOST_KEPT, ROUTE, shared_page

_BUSY = 503
_TRIES = 40
_LONGEST_PAUSE = 1.0
# The UI keeps the password in the browser's storage, which a sandboxed page cannot read.
_PAGE_HEADERS = {"Content-Security-Policy": "sandbox allow-scripts allow-modals"}


def create_app() -> ASGIApp:
    app = server.create_app()
    app.router.routes.insert(0, Route(ROUTE, _report))
    return patient(app)


def _report(request: Request) -> Response:
    if page := shared_page(request.path_params["token"]):
        return HTMLResponse(page, headers=_PAGE_HEADERS)
    text = f"Only the last {MOST_KEPT} reports are kept here. The run's page names its folder."
    return PlainTextResponse(text, 404)


def patient(app: ASGIApp) -> ASGIApp:
    """Ask again where the answer would be 503, as Prefect's client does and its UI does not.

    SQLite rolls back a transaction that reads and then writes, if another wrote in between.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        with suppress(ClientDisconnect):
            body = await Request(scope, receive).body()
            for tried in range(1, _TRIES + 1):
                if await _answer(app, dict(scope), body, receive, send, last=tried == _TRIES):
                    break
                await asyncio.sleep(random.uniform(0, min(0.05 * tried, _LONGEST_PAUSE)))
        return None

    return serve


async def _answer(
    app: ASGIApp, scope: Scope, body: bytes, receive: Receive, send: Send, last: bool
) -> bool:
    """Whether the request was answered. A 503 is held back, unless this try is the ``last``."""
    unread, busy = [{"type": "http.request", "body": body}], False

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    async def forward(message: Message) -> None:
        nonlocal busy
        busy |= message.get("status") == _BUSY and not last
        if not busy:
            await send(message)

    try:
        await app(scope, replay, forward)
    except Exception:  # Starlette raises the database's error again, once it has answered.
        if not busy:
            raise
    return not busy
