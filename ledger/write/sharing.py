"""Single appends that arrive together share a transaction, since its commit is what takes the time.

A thread that finds the store free commits for itself. Any other append joins a line, which a helper thread
empties, one transaction for all who wait, and then ends. No caller ever commits for another, so one that is
interrupted or cancelled harms nobody else. Each draft is judged alone, and answered once it is durable.
"""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import chain, takewhile
from typing import NamedTuple

from ...errors import Refused, Unavailable
from ...projections.records import Key
from ..entry import Receipt
from ..stores.base import Snapshot
from ..stores.waiting import WRITER, Turn
from .appender import Appender
from .draft import Draft

_MAX_GROUP = 500
_LARGE = 1024 * 1024
Appending = Callable[[Sequence[Draft], Iterable[Key]], AbstractContextManager[Appender]]


class Precondition(NamedTuple):
    """What has to hold in the transaction for a draft to be judged at all, such as that a token stands."""

    reads: Key
    denial: Callable[[Snapshot], Exception | None]


class _Ticket:
    """A draft in the line. Either the helper claims it or its sender withdraws it, and never both."""

    answer: Receipt | Exception

    def __init__(
        self, draft: Draft, wake: Callable[[], object], condition: Precondition | None = None
    ) -> None:
        self.draft, self.wake, self.condition = draft, wake, condition
        self._decided, self._is_claimed = threading.Lock(), False

    def claim(self) -> bool:
        self._is_claimed = self._is_claimed or self._decided.acquire(blocking=False)
        return self._is_claimed

    def withdraw(self) -> bool:
        return self._decided.acquire(blocking=False)

    def is_withdrawn(self) -> bool:
        return self._decided.locked() and not self._is_claimed


class _Line:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.tickets: list[_Ticket] = []
        self.group: list[_Ticket] = []
        """Those that the helper has taken out of the line."""
        self.has_helper = False

    def next_group(self) -> list[_Ticket]:
        """With none, the helper ends. A large draft goes alone: it may be all that a disk has no room for."""
        with self.lock:
            small = takewhile(lambda one: len(one.draft.sent) <= _LARGE, self.tickets[:_MAX_GROUP])
            group = self.group = [*small] or self.tickets[:1]
            del self.tickets[: len(group)]
            self.has_helper = bool(group)
        return group


class SharedCommits:
    def __init__(self, appending: Appending, turn: Turn) -> None:
        self._appending, self._turn = appending, turn
        self._lines: dict[int, _Line] = {}  # by process: a fork leaves the helper, and those who wait, behind

    def append(self, draft: Draft) -> Receipt | Refused:
        line = self._line()
        is_free = not (line.has_helper or self._turn.is_taken())
        # Attachments are files that close with the call. A write inside a write is for the store to refuse.
        if is_free or draft.attachments or self._turn.is_held_here():
            with self._appending([draft], ()) as appender:
                (answer,) = appender.add_each([draft])
            return answer
        answered = threading.Lock()
        answered.acquire()
        ticket = _Ticket(draft, answered.release)
        try:
            seconds = self._join(line, ticket)
            if not answered.acquire(timeout=-1 if seconds is None else seconds):
                self._give_up(ticket)
                answered.acquire()
        except BaseException:
            ticket.withdraw()
            raise
        return _answer(ticket)

    async def append_soon(self, draft: Draft, condition: Precondition | None = None) -> Receipt | Refused:
        """It holds no thread. If it is cancelled, the draft is either withdrawn or waited for."""
        import asyncio  # a command starts faster without it

        loop, answered = asyncio.get_running_loop(), asyncio.Event()
        ticket = _Ticket(draft, lambda: loop.call_soon_threadsafe(answered.set), condition)
        seconds = self._join(self._line(), ticket)
        timer = None if seconds is None else loop.call_later(seconds, self._give_up, ticket)
        try:
            await answered.wait()
        except asyncio.CancelledError:
            while not (answered.is_set() or ticket.withdraw()):
                with suppress(asyncio.CancelledError):  # anyio cancels again at each `await`
                    await answered.wait()
            raise
        finally:
            if timer:
                timer.cancel()
        return _answer(ticket)

    def is_awaited(self) -> bool:
        """Whether anyone in the line still waits for an answer."""
        line = self._line()
        with line.lock:
            return not all(one.is_withdrawn() for one in chain(line.group, line.tickets))

    def _line(self) -> _Line:
        return self._lines.get(process := os.getpid()) or self._lines.setdefault(process, _Line())

    def _join(self, line: _Line, ticket: _Ticket) -> float | None:
        """The seconds that the ticket may wait. None for the first, whose wait the store itself limits."""
        with line.lock:
            if is_first := not line.has_helper:
                threading.Thread(target=self._help, args=(line,), name="evidence-ledger", daemon=True).start()
                line.has_helper = True
            line.tickets.append(ticket)
        return None if is_first else self._turn.seconds

    def _give_up(self, ticket: _Ticket) -> None:
        if ticket.withdraw():
            ticket.answer = self._turn.deadline().passed(WRITER)
            ticket.wake()

    def _help(self, line: _Line) -> None:
        group = line.next_group()
        while group:
            answered = self._commit(group)
            group = line.next_group()  # first, so that whoever is woken finds the line as it is
            for one in answered:
                with suppress(RuntimeError):  # its event loop has closed
                    one.wake()

    def _commit(self, group: list[_Ticket]) -> list[_Ticket]:
        """Answers those that are not withdrawn, and returns them."""
        reads = {one.condition.reads for one in group if one.condition}
        try:
            with self._appending([one.draft for one in group], reads) as appender:
                group = [one for one in group if one.claim()]
                denials = [one.condition and one.condition.denial(appender.transaction) for one in group]
                admitted = [one.draft for one, denial in zip(group, denials, strict=True) if denial is None]
                judged = iter(appender.add_each(admitted))
            answers = [denial or next(judged) for denial in denials]
        except Exception as error:  # it is raised again in the call that it belongs to
            # After `Unavailable` the commit may have happened. After any other, one draft may be at fault.
            if len(group) > 1 and not isinstance(error, Unavailable):
                return [answered for one in group for answered in self._commit([one])]
            group = [one for one in group if one.claim()]
            answers = [error] * len(group)
        for one, answer in zip(group, answers, strict=True):
            one.answer = answer
        return group


def _answer(ticket: _Ticket) -> Receipt | Refused:
    if isinstance(ticket.answer, Receipt | Refused):
        return ticket.answer
    raise ticket.answer
