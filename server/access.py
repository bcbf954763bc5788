"""Who is asking, and whether they may."""

import base64
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from fastapi import Request

from ..errors import Denied
from ..ledger import tokens
from ..ledger.local import LocalBackend
from ..ledger.remote import routes
from ..ledger.stores.base import Snapshot
from ..ledger.tokens import Scope, Token, Tokens
from .lanes import Lane
from .problems import Unidentified

RECORDING: tuple[Scope, ...] = ("append", "agent")
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_FOR_APPENDERS = " It can read `loop status` (/v1/runs/RUN/loop) and `shadow feedback`."
_FOR_OWNERS = " It can read the gate of a run of its own too, if that is named."
_NO_TOKEN = "the service needs a token. Set EVIDENCE_LEDGER_TOKEN, or send it as `Authorization: Bearer`."
_WRONG_TOKEN = "the token is not one of this ledger's, or was revoked. Ask for a new one."


class KnownCaller(NamedTuple):
    """Who a caller was when last seen. The local user of a service without tokens has no `digest`."""

    token: Token
    digest: str | None


class Access:
    """The caller's token is read anew for each request, so a new or a revoked one counts at once."""

    def __init__(self, backend: LocalBackend, lane: Lane, recorder: str, *, needs_token: bool) -> None:
        self._backend, self._lane = backend, lane
        self._local_user = Token(recorder, ("read", "append"), "", None)
        self._needs_token = needs_token  # it never turns false again, whatever becomes of the table
        self._seen: dict[str, Token] = {}

    async def anyone(self, request: Request) -> None:
        """For what tells nothing of the log."""
        if not self._needs_token:
            with suppress(Unidentified):
                await self._lane.run(lambda: self._identify(request))

    async def admit(self, request: Request, *scopes: Scope) -> Token:
        """The caller, who must have one of these scopes."""
        if self._needs_token and not _secret(request):
            raise Unidentified(_NO_TOKEN)
        caller = await self._lane.run(lambda: self._identify(request))
        if set(scopes).isdisjoint(caller.scopes):
            advice = "" if "read" in caller.scopes else _FOR_APPENDERS
            advice += _FOR_OWNERS if caller.scopes == ("append",) else ""
            problem = f"this needs the {scopes[0]} scope, and the token {caller.name!r} may only {caller.may}"
            raise Denied(f"{problem}.{advice}")
        request.state.caller = caller
        return caller

    def recall(self, request: Request) -> KnownCaller | None:
        """A recorder who has been here before. Tell them nothing until `lapse` or `admit` has checked."""
        secret = _secret(request)
        if not self._needs_token:
            return None if secret or _strangeness(request) else KnownCaller(self._local_user, None)
        token = self._seen.get(digest := tokens.digest_of(secret))
        return KnownCaller(token, digest) if token and not set(RECORDING).isdisjoint(token.scopes) else None

    def lapse(self, snapshot: Snapshot, held: KnownCaller) -> Unidentified | None:
        """Why a caller who was recalled may no longer enter, if that is so."""
        if held.digest is None:
            if tokens.any_made(snapshot):
                self._needs_token = True
            return Unidentified(_NO_TOKEN) if self._needs_token else None
        if tokens.stands(snapshot, held.token, held.digest):
            return None
        self._seen.pop(held.digest, None)
        return Unidentified(_WRONG_TOKEN)

    def _identify(self, request: Request) -> Token:
        known = Tokens(self._backend)
        if known.all():
            self._needs_token = True
        if not self._needs_token:
            if problem := _strangeness(request):
                raise Denied(
                    f"a service without tokens refuses this request: {problem}. `token create` makes one."
                )
            return self._local_user
        if not (secret := _secret(request)):
            raise Unidentified(_NO_TOKEN)
        if not (token := known.holder(secret)):
            raise Unidentified(_WRONG_TOKEN)
        self._seen[tokens.digest_of(secret)] = token
        return token


def check_run(caller: Token, run: str) -> None:
    if not caller.covers(run):
        what = f"the run {run[:256]!r}" if run else "the ledger as a whole"
        raise Denied(
            f"the token {caller.name!r} is confined to {', '.join(caller.runs)}, and this is about {what}."
        )


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _secret(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    # A browser can give a password, and then repeats it unasked. So only the page, which changes nothing,
    # takes a token in that way.
    if scheme.lower() == "basic" and request.scope["path"] == routes.REPORT:
        with suppress(ValueError):
            return base64.b64decode(value).decode().partition(":")[2]
    return value.strip() if scheme.lower() == "bearer" else ""


def _strangeness(request: Request) -> str | None:
    """Without tokens, reaching the port is the only credential, and a web page or a proxy can lend it."""
    headers = request.headers
    host = headers.get("host", "")
    try:
        named_locally = is_loopback(urlsplit(f"//{host}").hostname or "") and "@" not in host
    except ValueError:
        named_locally = False
    if not named_locally:  # as when a page has pointed its own name at 127.0.0.1
        return "its Host is not localhost"
    if headers.get("origin") not in (None, f"{request.scope['scheme']}://{host}"):
        return "it has another site's Origin"
    if headers.get("sec-fetch-site") not in (None, "none", "same-origin"):
        return "another site's page sent it"
    return "it came through a proxy" if any(name in headers for name in _FORWARDING) else None
