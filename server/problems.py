"""The one place where an error becomes an HTTP status. Its body is `{"reasons": [...]}`, or a page."""

import logging
from dataclasses import dataclass

import orjson
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ..errors import (
    Denied,
    LedgerError,
    Malformed,
    NotFound,
    Reason,
    Refused,
    Tampered,
    Unavailable,
    Ungranted,
    UsageError,
)
from ..ledger.remote import releases, routes
from ..ledger.write.appender import OutOfReach
from . import pages

log = logging.getLogger("uvicorn.error")


@dataclass(frozen=True, slots=True)
class Problem:
    """The reasons that the command line would give."""

    reasons: tuple[Reason, ...]


class Unidentified(Denied):
    """No token was given, or not one of this ledger's."""


class BodyTooLarge(Malformed):
    pass


class Busy(Unavailable):
    """Too much of one kind of work is waiting. Nothing was done."""

    def __init__(self, work: str) -> None:
        super().__init__(f"the service is busy: too many {work} are waiting. Try again in a moment.")


_RETRY_SECONDS = "1"
_STATUSES = {
    Unidentified: 401,
    Denied: 403,
    OutOfReach: 403,
    NotFound: 404,
    Refused: 409,
    BodyTooLarge: 413,
    Malformed: 422,
    Tampered: 500,
    Unavailable: 503,
}
_OUTLINES = {
    500: Tampered("the ledger's history or a projection was tampered with. The service's log says more."),
    503: Unavailable("the service cannot use its database now. Its log says more."),
}


def install(app: FastAPI) -> None:
    for kind in (LedgerError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, response)


async def response(request: Request, error: Exception) -> Response:
    """What is unforeseen must be raised again afterwards, for the log. Starlette does so."""
    if isinstance(error, LedgerError):
        return _of_ledger_error(request, error)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=400)
    if isinstance(error, HTTPException):
        # Not NotFound, which a client takes to mean that the ledger or the run does not exist.
        problem = UsageError(f"the service has no such route for {request.method}. /docs lists its routes.")
        return _response(request, problem, error.status_code, dict(error.headers or {}))
    return _response(
        request, Unavailable("the service failed to answer this request. Its log says why."), 500, {}
    )


def of_release(request: Request) -> Response | None:
    """The refusal of an internal route to another release, whether or not this one has that route."""
    is_internal = request.scope["path"].startswith(releases.INTERNAL)
    if is_internal and (theirs := request.headers.get(releases.HEADER)) != releases.RELEASE:
        return _response(request, UsageError(releases.mismatch(theirs, releases.RELEASE)), 400, {})
    return None


def _is_older_client(request: Request) -> bool:
    """0.2.0 gives no release, and only its name. A newer client adds the advice itself."""
    is_ours = request.headers.get("user-agent") == "evidence-ledger"
    return is_ours and releases.is_older(request.headers.get(releases.HEADER), releases.RELEASE)


def _of_ledger_error(request: Request, error: LedgerError) -> Response:
    if isinstance(error, Ungranted):  # no other token would help
        error = Unavailable(*error.args)
    if type(error) is UsageError and _is_older_client(request):
        theirs = request.headers.get(releases.HEADER)
        error = UsageError(*error.args, releases.possible_cause(theirs, releases.RELEASE))
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    if status in _OUTLINES and not isinstance(error, Busy):
        log.error("%r", str(error))
        # The cause names the database, and may quote one of its rows.
        caller = getattr(request.state, "caller", None)
        error = error if caller and "read" in caller.scopes and not caller.runs else _OUTLINES[status]
    is_page = request.scope["path"] == routes.REPORT
    if status == 403 and is_page and request.headers.get("authorization", "").lower().startswith("basic "):
        status = 401  # after a 403, a browser would send the same password for ever, and never ask again
    headers = {
        401: {"WWW-Authenticate": 'Basic realm="evidence-ledger"' if is_page else "Bearer"},
        503: {"Retry-After": _RETRY_SECONDS},
    }
    return _response(request, error, status, headers.get(status, {}))


def _response(request: Request, error: LedgerError, status: int, headers: dict[str, str]) -> Response:
    reasons = [Reason(r.code, r.message.encode(errors="backslashreplace").decode()) for r in error.reasons]
    if request.scope["path"] == routes.REPORT and "text/html" in request.headers.get("accept", ""):
        return pages.failure(reasons, status, headers)
    return Response(orjson.dumps(Problem(tuple(reasons))), status, headers, "application/json")
