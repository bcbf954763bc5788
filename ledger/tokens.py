"""The service's bearer tokens. Their hashes lie beside the log, which records what each may do."""

import hmac
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..errors import NotFound, UsageError
from ..formats import times
from ..projections.records import Key, Record, Table
from ..schemas.event_types import TOKEN_CREATED, TOKEN_REVOKED
from ..schemas.names import check_name
from .local import LocalBackend
from .state import decode
from .stores.base import Snapshot, Transaction
from .write.appender import Appender
from .write.clock import new_id
from .write.draft import own_draft

Scope = Literal["read", "append", "agent"]
"""`agent` is `append` for claims alone."""
SCOPES: tuple[Scope, ...] = ("read", "append", "agent")
_PREFIX = "evl_"  # so that a secret scanner can tell one


class _Stored(Record, frozen=True):
    digest: str
    scopes: tuple[Scope, ...]
    created_at: str
    revoked_at: str | None = None
    runs: tuple[str, ...] = ()


# A revoked token keeps its row, so a ledger that has ever had one never again looks as if it needs none.
_TOKENS = Table("_tokens", "name", _Stored)


@dataclass(frozen=True, slots=True)
class Token:
    """All that can be told of a token. Its name is the `recorder` of what it appends."""

    name: str
    scopes: tuple[Scope, ...]
    created_at: str
    revoked_at: str | None
    runs: tuple[str, ...] = ()
    """The patterns of the runs that it is confined to, if it is."""

    @property
    def may(self) -> str:
        """Its scopes and runs, in words."""
        verbs = " and ".join("record claims" if scope == "agent" else scope for scope in self.scopes)
        return f"{verbs}, in the runs {', '.join(self.runs)}" if self.runs else verbs

    def covers(self, run: str) -> bool:
        """No pattern matches "", the ledger's own entries."""
        return not self.runs or (bool(run) and any(fnmatchcase(run, pattern) for pattern in self.runs))


class Tokens:
    """A ledger's tokens at one moment."""

    def __init__(self, backend: LocalBackend) -> None:
        with backend.store.read() as snapshot:
            rows = snapshot.rows(_TOKENS, ("name", "state"))
            self._stored = {str(name): decode(_TOKENS, str(name), str(state)) for name, state in rows}

    def all(self) -> list[Token]:
        return [_shown(name, stored) for name, stored in self._stored.items()]

    def holder(self, secret: str) -> Token | None:
        """The token that `secret` is, unless it was revoked."""
        digest = digest_of(secret)
        return next((_shown(name, one) for name, one in self._stored.items() if _opens(one, digest)), None)


def stands(snapshot: Snapshot, token: Token, digest: str) -> bool:
    """Whether a token that was found earlier, by a secret with this digest, is still just as it was."""
    stored = _find(snapshot, token.name)
    return stored is not None and _opens(stored, digest) and _shown(token.name, stored) == token


def key_of(token: Token) -> Key:
    """What `stands` reads."""
    return _TOKENS, token.name


def any_made(snapshot: Snapshot) -> bool:
    return bool(list(snapshot.rows(_TOKENS, ("name",), ordered=False)))


def create(
    backend: LocalBackend, name: str, scopes: Iterable[Scope], runs: Iterable[str] = (), *, recorder: str
) -> tuple[Token, str]:
    """A new token and its secret, which is never seen again. A revoked token's name may be used anew."""
    check_name(name, "the token's name")
    secret, wanted = _PREFIX + secrets.token_urlsafe(32), set(scopes)
    if {"append", "agent"} <= wanted:
        raise UsageError("append records anything, so agent would hold nothing back. Give one of the two.")
    patterns = tuple(dict.fromkeys(runs))
    for pattern in patterns:
        check_name(pattern, "a pattern of runs")
    with backend.writer.appending() as appender:
        transaction = appender.transaction
        if (taken := _find(transaction, name)) and taken.revoked_at is None:
            raise UsageError(f"there is a token named {name!r}. Revoke it first, or choose another name.")
        granted = tuple(scope for scope in SCOPES if scope in wanted)
        stored = _Stored(digest_of(secret), granted, _now(transaction), runs=patterns)
        _keep(appender, TOKEN_CREATED, recorder, name, stored)
    return _shown(name, stored), secret


def revoke(backend: LocalBackend, name: str, *, recorder: str) -> Token:
    """It takes effect with the next request, on every service of this ledger."""
    if name not in (token.name for token in Tokens(backend).all()):
        raise NotFound(f"there is no token named {name[:256]!r}. `token list` shows them.")
    with backend.writer.appending() as appender:
        stored = _find(appender.transaction, name)
        assert stored is not None  # rows are never deleted
        if stored.revoked_at is None:
            stored = replace(stored, revoked_at=_now(appender.transaction))
            _keep(appender, TOKEN_REVOKED, recorder, name, stored)
    return _shown(name, stored)


def digest_of(secret: str) -> str:
    """A secret has 256 random bits, so neither a salt nor a slow hash would add anything."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def _opens(stored: _Stored, digest: str) -> bool:
    return hmac.compare_digest(stored.digest, digest) and stored.revoked_at is None


def _find(snapshot: Snapshot, name: str) -> _Stored | None:
    state = snapshot.state(_TOKENS, name)
    return None if state is None else decode(_TOKENS, name, state)


def _keep(appender: Appender, event_type: str, recorder: str, name: str, stored: _Stored) -> None:
    """The event has an id of its own, or it could be taken for a retry of one from before a restore."""
    appender.transaction.put(_TOKENS, [(name, msgspec.json.encode(stored).decode())])
    data = {"name": name, "scopes": stored.scopes, "runs": stored.runs}
    appender.add(replace(own_draft(event_type, "", data, recorder), id=new_id()))


def _now(transaction: Transaction) -> str:
    return times.from_micros(transaction.now())


def _shown(name: str, stored: _Stored) -> Token:
    return Token(name, stored.scopes, stored.created_at, stored.revoked_at, stored.runs)
