"""Single appends that arrive together share a transaction, since its commit is what takes the time.

Their tokens are checked inside it too, which costs no trip of its own to the database.
"""

import asyncio
from typing import NamedTuple

from ..errors import Unavailable
from ..ledger import tokens
from ..ledger.entry import Receipt
from ..ledger.local import LocalBackend
from ..ledger.write.draft import Draft
from .access import Access, Pass
from .problems import Busy

_MAX_GROUP = 100
_MAX_WAITING = 256


class PendingAppend(NamedTuple):
    """`by` is None where the token was checked already."""

    draft: Draft
    by: Pass | None


class GroupCommit:
    """Each draft is still judged on its own, and is answered only once it is durable."""

    def __init__(self, backend: LocalBackend, access: Access) -> None:
        self._backend, self._access = backend, access
        self._waiting: list[tuple[PendingAppend, asyncio.Future[Receipt | Exception]]] = []
        self._writing: asyncio.Task[None] | None = None

    async def append(self, sent: PendingAppend) -> Receipt:
        if len(self._waiting) >= _MAX_WAITING:
            raise Busy("appends")
        future: asyncio.Future[Receipt | Exception] = asyncio.get_running_loop().create_future()
        self._waiting.append((sent, future))
        if self._writing is None or self._writing.done():
            self._writing = asyncio.create_task(self._write())
        answer = await future
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _write(self) -> None:
        while group := self._waiting[:_MAX_GROUP]:
            del self._waiting[:_MAX_GROUP]
            answers = await asyncio.to_thread(self._answers, [sent for sent, _ in group])
            for (_, future), answer in zip(group, answers, strict=True):
                if not future.cancelled():
                    future.set_result(answer)

    def _answers(self, group: list[PendingAppend]) -> list[Receipt | Exception]:
        try:
            return self._commit(group)
        except Exception as error:  # it is raised again in the request that it belongs to
            if len(group) == 1 or isinstance(error, Unavailable):
                return [error] * len(group)
        return [answer for sent in group for answer in self._answers([sent])]  # one must not fail the rest

    def _commit(self, group: list[PendingAppend]) -> list[Receipt | Exception]:
        passes = {sent.by for sent in group if sent.by}
        reads = [tokens.key_of(held.token) for held in passes]
        with self._backend.writer.appending([sent.draft for sent in group], reads) as appender:
            lapses = {held: self._access.lapse(appender.transaction, held) for held in passes}
            denials = [lapses[sent.by] if sent.by else None for sent in group]
            admitted = [sent.draft for sent, denial in zip(group, denials, strict=True) if not denial]
            answers = iter(appender.add_each(admitted))
        return [denial or next(answers) for denial in denials]
