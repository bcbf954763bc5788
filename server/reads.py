"""The routes that read: one for each row of the route table, and the whole log."""

import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from ..ledger.local import LocalBackend
from ..ledger.reads.pages import StoredEntry
from ..ledger.remote import routes
from ..ledger.remote.routes import Route
from ..projections.shadow.seals import SealMatch
from . import bodies
from .access import Access, Caller
from .arguments import Arguments
from .description import Description


def router(
    backend: LocalBackend, access: Access, describe: Description, keep_signed: Callable[[], None]
) -> APIRouter:
    api = APIRouter()
    for section, table in routes.SECTIONS.items():
        for route in table:
            arguments = Arguments(route.read)
            needs_checkpoint = route.name.startswith("audit.")
            api.add_api_route(
                route.path,
                _endpoint(backend, access, route, arguments, keep_signed if needs_checkpoint else None),
                methods=[route.method],
                tags=[section],
                name=route.read.__name__,
                description=inspect.getdoc(route.read),
                openapi_extra=describe.read(route, arguments),
            )

    span = Arguments(_entries)

    @api.get(
        routes.LOG,
        tags=["Log"],
        dependencies=[Depends(access.holders_of("read"))],
        openapi_extra=describe.listing(list[StoredEntry], span),
    )
    def log(request: Request) -> Response:
        """All entries at one moment, or a run's, as an array with one on each line."""
        return bodies.Array(_entries(backend, **span.of_url(request)))

    return api


def _endpoint(
    backend: LocalBackend,
    access: Access,
    route: Route,
    arguments: Arguments,
    before: Callable[[], None] | None,
) -> Callable[..., Awaitable[Response]]:
    admitted = Depends(
        access.holders_of("read", "append") if route.for_appenders else access.holders_of("read")
    )
    read = route.read

    def answer(given: dict[str, Any], caller: Caller) -> Response:
        if before:
            before()
        result = backend.ask(read, **given)
        if route.is_text:
            return Response(result, media_type="text/plain")
        shown = result if "read" in caller.scopes else _veiled(result)
        return Response(msgspec.json.encode(shown), media_type="application/json")

    async def endpoint(request: Request, caller: Caller = admitted) -> Response:
        if route.method == "GET":
            given = arguments.of_url(request)
        else:
            async with bodies.received(request) as body:
                given = await run_in_threadpool(arguments.of_body, body.read())
        return await run_in_threadpool(answer, given, caller)

    return endpoint


def _veiled(result: object) -> object:
    """An appender learns that a folder is not as it was sealed, but not which files the seal has."""
    if isinstance(result, SealMatch) and result.changes:
        return replace(result, changes=("its files differ from those that were sealed",))
    return result


def _entries(backend: LocalBackend, run: str | None = None, after: int | None = None) -> Iterator[object]:
    return (entry._asdict() for entry in backend.entries(run=run, after=after))
