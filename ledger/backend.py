"""What `Ledger` needs of a place that holds a log: a store that it opens itself, or the HTTP service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from ..errors import Refused
from .attachments import Attachment
from .entry import Entry, Receipt
from .history import StoredHistory
from .pace import Pace

if TYPE_CHECKING:
    from .write.draft import Draft

P = ParamSpec("P")
T = TypeVar("T")


class Backend(ABC):
    location: str
    """For messages: it holds no password or token."""
    holds_a_look: float = 0
    """For how many seconds a follower may ask it to hold a look, until there is an entry to give."""

    def __init__(self) -> None:
        self.pace = Pace()

    @abstractmethod
    def append_all(self, drafts: Iterable["Draft"]) -> Iterator[Receipt]:
        """All or nothing. The events are durable when this returns."""

    @abstractmethod
    def append_each(self, drafts: Sequence["Draft"]) -> list[Receipt | Refused]:
        """Each on its own, in order. A draft that has attachments comes alone, and only here."""

    @abstractmethod
    def read(
        self, read: Callable[Concatenate[StoredHistory, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Answers a read: a function of a History, whose arguments and result JSON can carry."""

    @abstractmethod
    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        """The log in order, in constant memory."""

    @abstractmethod
    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        """What is kept of it, unchecked and in constant memory. Nothing, if the ledger lacks it."""

    def close(self) -> None:
        """Ends its followers."""
        self.pace.has_ended = True
        self.pace = Pace()
