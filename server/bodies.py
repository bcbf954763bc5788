"""Bodies in both directions. A long one waits in a temporary file, so a slow peer holds nothing else."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack, asynccontextmanager, suppress
from io import BufferedIOBase
from typing import cast

import orjson
from fastapi import Request, Response
from starlette import types as asgi
from starlette.requests import ClientDisconnect

from ..errors import LedgerError, Unavailable, cannot
from ..formats.strict_json import MAX_BYTES, MIB
from ..ledger import attachments
from ..ledger.remote.routes import ARRAY_END
from .lanes import while_connected
from .problems import BodyTooLarge, log

JSON = "application/json"
BYTES = "application/octet-stream"
MAX_JSON = MAX_BYTES + 16 * 1024  # the limit is on an event's data, without its envelope
_IN_MEMORY = 128 * 1024


@asynccontextmanager
async def received(request: Request, limit: int | None = MAX_JSON) -> AsyncIterator[BufferedIOBase]:
    """The whole body. It is all here before any work on it starts."""

    def check(size: int) -> None:
        if limit is not None and size > limit:
            raise BodyTooLarge(
                f"the request is larger than the limit of {MAX_BYTES // MIB} MiB, and "
                f"{attachments.MAX_BYTES // MIB} MiB for attachments. Store a digest or a link, "
                "or send many events as application/x-ndjson, which has no limit."
            )

    check(int(request.headers.get("content-length", 0)))
    with spooled(()) as body:
        async for chunk in request.stream():
            check(body.tell() + len(chunk))
            _write(body, chunk)
        body.seek(0)
        yield body


def is_large(body: BufferedIOBase) -> bool:
    return _size(body) > MIB


def spooled(pieces: Iterable[bytes]) -> BufferedIOBase:
    """A file of these bytes, for the caller to close."""
    with ExitStack() as undo:
        file = cast(BufferedIOBase, undo.enter_context(tempfile.SpooledTemporaryFile(_IN_MEMORY)))
        for piece in pieces:
            _write(file, piece)
        undo.pop_all()
    return file


def array(items: Iterable[object]) -> Iterator[bytes]:
    """A JSON array with an item on each line."""
    yield b"["
    for number, item in enumerate(items):
        yield line(item, is_first=not number)
    yield ARRAY_END


def line(item: object, *, is_first: bool) -> bytes:
    return (b"\n" if is_first else b",\n") + orjson.dumps(item, repr)  # a tampered row may hold bytes


class Answer(Response):
    """Make it in a lane. Where there is `more`, that gives each further part, and at the end None."""

    def __init__(
        self,
        pieces: Iterable[bytes],
        media_type: str = JSON,
        more: Callable[[], Awaitable[BufferedIOBase | None]] | None = None,
    ) -> None:
        self._part, self._more = spooled(pieces), more
        self.status_code, self.media_type, self.background = 200, media_type, None
        self.init_headers(None if more else {"content-length": str(_size(self._part))})

    async def __call__(self, scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
        with self._part, suppress(ClientDisconnect), while_connected(receive):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await _send(self._part, send)
            try:
                while self._more and (part := await self._more()):
                    await _send(part, send)
            except LedgerError as error:  # too late for a status: the connection is cut, with no end sent
                log.error("%r", str(error))
                return
            await send({"type": "http.response.body"})


async def _send(part: BufferedIOBase, send: asgi.Send) -> None:
    with part:
        part.seek(0)
        while chunk := part.read(_IN_MEMORY):
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await asyncio.sleep(0)  # `send` itself gives others no turn while this peer keeps up


def _size(file: BufferedIOBase) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def _write(file: BufferedIOBase, content: bytes) -> None:
    with cannot("use the temporary folder", Unavailable):
        file.write(content)
        file.flush()
