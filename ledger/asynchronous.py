"""`Ledger` for asyncio. It only decides where a call waits."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from functools import wraps
from typing import Any, Concatenate, Self

from ..errors import Refused
from ..schemas.event import Event
from .backend import P, T
from .clerk import DEFAULT_RECORDER
from .entry import Entry, Receipt
from .following import Follower
from .ledger import Ledger, clerk_of
from .local import LocalBackend
from .pace import POLL_SECONDS
from .write.uploads import Attachments

_THREADS = 64
"""They start as they are needed. The loop's own few are left alone, since a check may take minutes."""


def _awaitable(
    method: Callable[Concatenate[Ledger, P], T],
) -> Callable[Concatenate["AsyncLedger", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: "AsyncLedger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._in_thread(lambda: method(self._ledger, *args, **kwargs))

    return call


class AsyncLedger:
    """What a running pipeline needs of a `Ledger`, with the same arguments and results.

    Get one from `AsyncLedger.open`, in an `async with` block. Tasks may share it. A call that is cancelled
    ends only once it has appended, or never will. A retry then tells which.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._pools: dict[int, ThreadPoolExecutor] = {}  # by process: a fork leaves their threads behind

    @classmethod
    def open(
        cls, location: str | os.PathLike[str], *, recorder: str = DEFAULT_RECORDER, wait: float | None = None
    ) -> Self:
        """As `Ledger.open`, which touches nothing yet, and so is not awaited."""
        return cls(Ledger.open(location, recorder=recorder, wait=wait))

    async def close(self) -> None:
        """Waits for the calls that have begun."""
        if pool := self._pools.pop(os.getpid(), None):
            await asyncio.to_thread(pool.shutdown)
        backend = clerk_of(self._ledger).backend
        while isinstance(backend, LocalBackend) and backend.writer.shared.is_awaited():
            await asyncio.sleep(POLL_SECONDS)
        await asyncio.to_thread(self._ledger.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def append(
        self, event: Event | Mapping[str, Any], attachments: Attachments | None = None
    ) -> Receipt:
        """As `Ledger.append`. Appends that arrive together share a commit."""
        clerk = clerk_of(self._ledger)
        if attachments or not isinstance(clerk.backend, LocalBackend):
            return await self._in_thread(lambda: self._ledger.append(event, attachments))
        answer = await clerk.backend.writer.shared.append_soon(clerk.draft(event))
        if isinstance(answer, Refused):
            raise answer
        return answer

    def follow(
        self, *, after: int | Entry | Receipt = 0, run: str | None = None, types: str | Iterable[str] = ()
    ) -> AsyncIterator[Entry]:
        """As `Ledger.follow`, for `async for`. A wait that is cancelled, as by a timeout, loses no entry."""
        return Follower(clerk_of(self._ledger).backend, after, run, types)

    append_many = _awaitable(Ledger.append_many)
    start_loop = _awaitable(Ledger.start_loop)
    record_output = _awaitable(Ledger.record_output)
    run_checks = _awaitable(Ledger.run_checks)
    record_evaluation = _awaitable(Ledger.record_evaluation)
    review = _awaitable(Ledger.review)
    route = _awaitable(Ledger.route)
    reopen = _awaitable(Ledger.reopen)
    status = _awaitable(Ledger.status)
    gate = _awaitable(Ledger.gate)

    async def _in_thread(self, work: Callable[[], T]) -> T:
        """In the caller's context, which has its span."""
        if (process := os.getpid()) not in self._pools:
            self._pools[process] = ThreadPoolExecutor(_THREADS, "evidence-ledger")
        job = self._pools[process].submit(copy_context().run, work)
        ended = asyncio.wrap_future(job)
        try:
            return await asyncio.shield(ended)
        except asyncio.CancelledError:
            # A thread cannot be stopped, and must not append behind its caller's back.
            while not (job.done() or job.cancel()):
                with suppress(asyncio.CancelledError, Exception):  # anyio cancels again at each `await`
                    await asyncio.shield(ended)
            raise
