"""The service: the ledger's routes as one ASGI application."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse, JSONResponse
from starlette import types as asgi
from starlette.requests import ClientDisconnect

from ..errors import LedgerError, needs_extra
from ..ledger.clerk import Clerk
from ..ledger.ledger import Ledger
from ..ledger.reads import runs
from ..ledger.remote import releases, routes
from . import bodies, pages, problems, reads
from .access import Access, check_run
from .appends import Appends
from .arguments import Arguments
from .description import Description
from .followers import Followers
from .interruptible import interruptible
from .lanes import Lane, Lanes, while_connected

_TITLE = "evidence-ledger"
_ABOUT = """An append-only, tamper-evident log of AI agent runs, and the verdicts that follow from it.

Every error has the body `{"reasons": [{"code", "message"}]}`, with the codes of the command line. A gate that
fails is no error: its answer has `passed: false`. Percent-encode a name that goes in a path, slashes too.

The routes under `/v1/client/` are internal, and serve only a client of this release."""
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    (releases.HEADER.lower().encode(), releases.RELEASE.encode()),
]


def create_app(
    clerk: Clerk, *, needs_token: bool, is_ending: Callable[[], bool], key_file: str | None = None
) -> asgi.ASGIApp:
    """Unless it `needs_token`, it serves this machine's user until the ledger has had a token."""
    backend, recorder = clerk.local("serve"), clerk.recorder
    reader = interruptible(backend)
    reading = Clerk(reader, recorder)
    lanes, describe = Lanes(), Description()
    access = Access(backend, lanes.checks, recorder, needs_token=needs_token)
    appends = Appends(backend, access, lanes)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    problems.install(app)
    app.include_router(appends.router(describe))
    keep_signed = _Signer(reading, key_file).keep_signed
    app.include_router(reads.router(reader, access, lanes, describe, keep_signed, Followers(is_ending)))
    _add_report(app, Ledger(reading), access, lanes.reports, describe)
    _add_pages(app, access, describe)

    @app.get(routes.HEALTH, tags=["Service"], dependencies=[Depends(access.anyone)])
    async def health() -> dict[str, str]:
        """Whether the database can be read; 503 if not. It needs no token."""
        await lanes.checks.run(lambda: backend.read(runs.size))
        return {"status": "ok"}

    return _on_raw_paths(_with_shortcut(app, appends))


class _Signer:
    """Signing verifies the whole log, so it waits until a checkpoint is wanted and the log has grown."""

    def __init__(self, clerk: Clerk, key_file: str | None) -> None:
        self._clerk, self._key_file = clerk, key_file
        self._turn = threading.Lock()
        self._signed_size: int | None = None
        self.keep_signed()  # a wrong key is found out at the start

    def keep_signed(self) -> None:
        if self._key_file is not None:
            with self._turn:
                if (size := self._clerk.read(runs.size)) != self._signed_size:
                    Ledger(self._clerk).checkpoint(self._key_file)
                    self._signed_size = size


def _add_report(app: FastAPI, ledger: Ledger, access: Access, lane: Lane, describe: Description) -> None:
    arguments = Arguments(_report)

    @app.get(
        routes.REPORT, tags=["Service"], response_class=HTMLResponse, openapi_extra=describe.page(arguments)
    )
    async def report(request: Request) -> Response:
        """The HTML report. A browser asks for a password: give the token, with any user name."""
        check_run(await access.admit(request, "read"), "")
        given = arguments.of_url(request)
        with while_connected(request.receive):
            return await lane.run(lambda: bodies.Answer([_report(ledger, **given).encode()], "text/html"))


def _report(
    ledger: Ledger,
    as_of: str | None = None,
    since: str | None = None,
    until: str | None = None,
    labels: dict[str, str] | None = None,
    status: str | None = None,
) -> str:
    with needs_extra("report", "The service's report"):
        from ..report.page import render_report

        return render_report(ledger, as_of, since=since, until=until, labels=labels, status=status)


def _add_pages(app: FastAPI, access: Access, describe: Description) -> None:
    @cache
    def document() -> dict[str, Any]:
        whole = get_openapi(title=_TITLE, version=releases.RELEASE, description=_ABOUT, routes=app.routes)
        return {**whole, "components": describe.components()}

    makers: dict[str, Callable[..., Response]] = {
        "/": pages.home,
        f"{routes.REPORT}/": pages.to_report,
        "/docs": lambda: pages.reference(document()),
        "/openapi.json": lambda: JSONResponse(document()),
    }
    for path, make in makers.items():
        app.add_api_route(path, make, include_in_schema=False, dependencies=[Depends(access.anyone)])


def _with_shortcut(app: FastAPI, appends: Appends) -> asgi.ASGIApp:
    """A single append goes straight to its endpoint, since FastAPI's layers cost as much as its rules."""

    async def routed(scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
        if (scope.get("method"), scope.get("path")) != ("POST", routes.EVENTS):
            return await app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await appends.append_one(request)
        except Exception as error:
            await (await problems.response(request, error))(scope, receive, send)
            if isinstance(error, LedgerError | ClientDisconnect):
                return None
            raise
        return await response(scope, receive, send)

    return routed


def _on_raw_paths(app: asgi.ASGIApp) -> asgi.ASGIApp:
    """Routes before decoding, so that a run named `a/gate` is not taken for the gate of `a`."""

    async def routed(scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
        async def send_with_headers(message: asgi.Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = None
        if scope["type"] == "http":
            scope = {**scope, "path": scope["raw_path"].decode(errors="replace")}
            refusal = problems.of_release(Request(scope))
        await (refusal or app)(scope, receive, send_with_headers)

    return routed
