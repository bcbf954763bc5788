"""The backend that leaves the rules, the clock and the recorder's name to a service."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any, Concatenate, cast
from urllib.parse import quote, urlencode

import httpx
import msgspec
import orjson

from ...errors import NotFound, Reason, Refused, Unavailable, UsageError, cannot
from ..attachments import Attachment, parts_of
from ..backend import Backend, P, T
from ..entry import Entry, Receipt
from ..history import StoredHistory
from ..write import tracing
from ..write.clock import new_id
from . import releases, routes
from .transport import Transport, spool

if TYPE_CHECKING:
    from ..write.draft import Draft

_LONGEST_LOOK = 10.0  # well within what a proxy allows a silent answer


class RemoteBackend(Backend):
    """Each append has a key, from which events without an id get one. So a retry never adds one twice."""

    def __init__(self, location: str, wait: float | None = None) -> None:
        super().__init__()
        self._transport = Transport(location, wait)
        self.location = self._transport.location
        self.holds_a_look = min(_LONGEST_LOOK, self._transport.answer_seconds / 2)

    def append_all(self, drafts: Iterable["Draft"]) -> Iterator[Receipt]:
        return (self._decode(item, Receipt) for item in self._post(routes.BATCH, drafts))

    def append_each(self, drafts: Sequence["Draft"]) -> list[Receipt | Refused]:
        if len(drafts) != 1:
            return [self._answer(item) for item in self._post(routes.EACH, drafts)]
        try:
            with (
                _body(drafts[0]) as (body, content_type),
                self._transport.send("POST", routes.EVENTS, body, _headers(content_type)) as answer,
            ):
                return [self._decode(answer.read(), Receipt)]
        except Refused as refusal:
            return [refusal]

    def read(
        self, read: Callable[Concatenate[StoredHistory, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        assert not args, "reads are asked with keywords"
        given = {name: value for name, value in kwargs.items() if value is not None}
        route = routes.route_of(read, given)
        path = route.path.format(**{name: _segment(name, given.pop(name)) for name in route.path_names})
        if route.method == "GET":
            answer = self._transport.send("GET", path + _query(given))
        else:
            answer = self._transport.send("POST", path, _json(given), {"Content-Type": "application/json"})
        with answer:
            content = answer.read()
        return cast(
            T, content.decode(errors="replace") if route.is_text else self._decode(content, route.result)
        )

    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        answer = self._transport.send("GET", routes.LOG + _query({"run": run, "after": after}))
        for item in self._items(answer):
            members = self._decode(item, dict)  # of any type: judging an entry is the audit's work
            yield Entry._make(map(members.get, Entry._fields))

    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        path = routes.ATTACHMENT.format(seq=attachment.seq, name=_segment("name", attachment.name))
        with suppress(NotFound), self._transport.send("GET", path + _query({"salted": True})) as answer:
            yield from parts_of(answer)

    def close(self) -> None:
        super().close()
        self._transport.close()

    def _post(self, path: str, drafts: Iterable["Draft"]) -> Iterator[bytes]:
        """All drafts are read first, so a malformed one sends nothing, and a retry sends the same bytes."""
        with spool() as body:
            _fill(body, map(_line, drafts))
            if not body.tell():
                return iter(())
            return self._items(self._transport.send("POST", path, body, _headers(routes.JSON_LINES)))

    def _items(self, answer: IO[bytes]) -> Iterator[bytes]:
        """The items of an array that has one on each line. A proxy can hide a cut, but not a missing end."""
        answer.seek(max(0, answer.seek(0, os.SEEK_END) - len(routes.ARRAY_END)))
        if answer.read() != routes.ARRAY_END:
            answer.close()
            raise Unavailable(f"the answer of {self.location} was cut short, or is not a ledger's")
        answer.seek(0)
        return _lines(answer)

    def _answer(self, item: bytes) -> Receipt | Refused:
        if item.startswith(b'{"reasons"'):
            return Refused(self._decode(item, dict[str, list[Reason]])["reasons"])
        receipt: Receipt = self._decode(item, Receipt)
        return receipt

    def _decode(self, content: bytes, kind: Any) -> Any:
        try:
            return msgspec.json.decode(content, type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            theirs = self._transport.release
            problem = f"the answer of {self.location} cannot be read ({error})"
            # Sound JSON of another shape is what another release would send.
            if isinstance(error, msgspec.ValidationError) and theirs != releases.RELEASE:
                advice = releases.advice(releases.RELEASE, theirs)
                raise UsageError(f"{problem}. If it is a ledger's service, {advice}") from None
            raise Unavailable(f"{problem}. Check that it is a ledger's service.") from None


def _headers(content_type: str) -> dict[str, str]:
    headers = {routes.RETRY_KEY: new_id(), "Content-Type": content_type}
    return {**headers, tracing.KEY: trace} if (trace := tracing.current()) else headers


@contextmanager
def _body(draft: "Draft") -> Iterator[tuple[bytes | IO[bytes], str]]:
    """One event as a request's body, and its type."""
    if not draft.attachments:
        yield _line(draft), "application/json"
        return
    parts: list[tuple[str, Any]] = [(routes.EVENT_PART, (None, _line(draft), "application/json"))]
    parts += [(routes.ATTACHMENT_PART, (quote(one.name, safe=""), one.file)) for one in draft.attachments]
    form = httpx.Request("POST", routes.EVENTS, files=parts)
    with spool() as body:
        _fill(body, cast(httpx.SyncByteStream, form.stream))
        yield body, form.headers["Content-Type"]


def _fill(body: IO[bytes], pieces: Iterable[bytes]) -> None:
    for piece in pieces:
        with cannot("use the temporary folder", Unavailable):
            body.write(piece)


def _line(draft: "Draft") -> bytes:
    from ..write.draft import as_sent  # it brings in pydantic, which reads do without

    event = as_sent(draft) | ({"metadata": draft.metadata} if draft.metadata else {})
    return orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE)


def _lines(answer: IO[bytes]) -> Iterator[bytes]:
    with answer:
        yield from (line.rstrip(b",\n") for line in answer if line.startswith(b"{"))


def _segment(name: str, value: object) -> str:
    """A name as one step of a path, even if it is `..` or holds a slash."""
    if value == "":
        raise NotFound(f"there is no {name.removesuffix('_id')} ''.")
    return quote(str(value), safe="", errors="replace").replace(".", "%2E")


def _query(arguments: Mapping[str, object]) -> str:
    pairs = [
        (name, item if isinstance(item, str) else str(item) if isinstance(item, float) else _json(item))
        for name, value in arguments.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    ]
    return f"?{urlencode(pairs, errors='replace')}" if pairs else ""


def _json(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, UnicodeError) as error:
        raise UsageError(f"an argument cannot be sent as JSON: {error}") from None
