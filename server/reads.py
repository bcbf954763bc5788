"""The routes that read: one for each row of the route table, the whole log, and attachments."""

import inspect
from collections.abc import Callable
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response

from ..errors import Denied
from ..ledger import attachments
from ..ledger.local import LocalBackend
from ..ledger.reads import attachments as attachment_reads
from ..ledger.reads import confined
from ..ledger.reads.own_gate import own_gate
from ..ledger.reads.pages import EventPage, StoredEntry
from ..ledger.remote import routes
from ..ledger.remote.routes import Route
from ..ledger.tokens import Scope, Token
from ..projections.shadow.secrecy import for_implementer
from . import bodies
from .access import RECORDING, Access, check_run
from .arguments import Arguments
from .description import Description
from .followers import OVERHEAD_SECONDS, Followers
from .lanes import Lanes, while_connected
from .whole_log import WholeLog

_OF_ONE_RUN = {route.name for route in routes.ROUTES if confined.SUBJECTS.intersection(route.path_names)}


def router(
    backend: LocalBackend,
    access: Access,
    lanes: Lanes,
    describe: Description,
    keep_signed: Callable[[], None],
    followers: Followers,
) -> APIRouter:
    api = APIRouter()
    for section, table in routes.SECTIONS.items():
        for route in table:
            read = _Read(backend, access, lanes, route, keep_signed, followers)
            api.add_api_route(
                route.path,
                read.endpoint,
                methods=[route.method],
                tags=[section],
                name=route.read.__name__,
                description=inspect.getdoc(route.read),
                openapi_extra=describe.read(route, read.arguments),
            )

    def whole_log(caller: Token, run: str | None = None, after: int | None = None) -> WholeLog:
        check_run(caller, run or "")  # an audit would take a log with gaps for a tampered one
        return WholeLog(backend.store, lanes.log, run, after)

    span = Arguments(whole_log)

    @api.get(routes.LOG, tags=["Log"], openapi_extra=describe.listing(list[StoredEntry], span))
    async def log(request: Request) -> Response:
        """All entries at one moment, or a run's, as an array with one on each line."""
        caller = await access.admit(request, "read")
        with while_connected(request.receive):
            return await whole_log(caller, **span.of_url(request)).answer()

    def attachment(caller: Token, seq: int, name: str, salted: bool = False) -> Response:
        """The answer is spooled, so all of it is checked before any is sent."""
        with backend.history() as history:
            if not caller.covers(history.entry(seq).run or ""):
                raise Denied(confined.OUTSIDE)
            kept = attachment_reads.whole(history, seq, name)
            return bodies.Answer(kept if salted else attachments.content(kept), bodies.BYTES)

    which = Arguments(attachment)

    @api.get(routes.ATTACHMENT, tags=["Log"], response_class=Response, openapi_extra=describe.file(which))
    async def attachment_bytes(request: Request) -> Response:
        """An attachment's bytes, checked against its digest. One that is erased or withheld is a 404."""
        caller = await access.admit(request, "read")
        given = which.of_url(request)
        with while_connected(request.receive):
            return await lanes.log.run(lambda: attachment(caller, **given))

    return api


class _Read:
    def __init__(
        self,
        backend: LocalBackend,
        access: Access,
        lanes: Lanes,
        route: Route,
        keep_signed: Callable[[], None],
        followers: Followers,
    ) -> None:
        self._backend, self._access, self._lanes, self._route = backend, access, lanes, route
        self._read, self._followers = route.read, followers
        self._keep_signed = keep_signed if route.name.startswith("audit.") else None
        is_look_up = route.for_appenders or route.for_confined or route.name in _OF_ONE_RUN
        self._lane = lanes.look_ups if is_look_up and not self._keep_signed else lanes.surveys
        self.arguments = Arguments(self._read, route.without)

    async def endpoint(self, request: Request) -> Response:
        route, lanes, arguments = self._route, self._lanes, self.arguments
        caller = await self._admit(request)
        if route.method == "GET":
            given = arguments.of_url(request)
            lane = lanes.surveys if "as_of" in given else self._lane
            with while_connected(request.receive):
                if "wait" in given:
                    return await self._follow(request, caller, given)
                return await lane.run(lambda: self._answer(caller, given))
        async with bodies.received(request) as body:
            lane = lanes.large if bodies.is_large(body) else self._lane
            with while_connected(request.receive):
                return await lane.run(lambda: self._answer(caller, arguments.of_body(request, body.read())))

    async def _admit(self, request: Request) -> Token:
        route = self._route
        others: tuple[Scope, ...] = (
            RECORDING if route.for_appenders else ("append",) if route.for_owner else ()
        )
        return await self._access.admit(request, "read", *others)

    async def _follow(self, request: Request, caller: Token, given: dict[str, Any]) -> Response:
        pace, lane = self._followers.pace, self._lanes.log

        def look(after: int) -> EventPage:
            with pace.paying(OVERHEAD_SECONDS):
                page: EventPage = self._result(caller, {**given, "after": after})
            return page

        def answer() -> Response:
            with pace.paying():
                return bodies.Answer([msgspec.json.encode(page)])

        page = await self._followers.page(
            lambda after: lane.run(lambda: look(after)), given.get("after", 0), given["wait"] or 0
        )
        await self._admit(
            request
        )  # after the last look, so that a revoked token sees nothing later than that
        return await lane.run(answer)

    def _answer(self, caller: Token, given: dict[str, Any]) -> Response:
        result = self._result(caller, given)
        if self._route.is_text:
            return bodies.Answer([result.encode()], "text/plain")
        return bodies.Answer([msgspec.json.encode(result)])

    def _result(self, caller: Token, given: dict[str, Any]) -> Any:
        """As much of the read's answer as the caller may see."""
        if caller.runs:
            self._check_reach(caller, given)
        if self._keep_signed:
            self._keep_signed()
        if self._route.for_owner and "read" not in caller.scopes:
            return self._backend.read(own_gate, caller.name, bool(caller.runs), given)
        if caller.runs:
            result = self._backend.read(confined.read_within, caller.covers, self._read, given)
        else:
            result = self._backend.read(self._read, **given)
        return result if "read" in caller.scopes else for_implementer(result)

    def _check_reach(self, caller: Token, given: dict[str, Any]) -> None:
        """A route is closed to a confined token unless it is known to keep to that token's runs."""
        route = self._route
        if given.get("run") is not None:
            check_run(caller, given["run"])
        is_named = confined.names_one(given)
        # A body may hold whole events, which could be about any run.
        if route.for_confined or (route.for_appenders and (is_named or route.method == "GET")):
            return
        if route.name not in _OF_ONE_RUN:
            check_run(caller, "")
        if not is_named:
            raise Denied(f"the token {caller.name!r} is confined to {', '.join(caller.runs)}. Name the run.")
