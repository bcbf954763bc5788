"""What `Ledger` needs of a place that holds a log: a store that it opens itself, or the HTTP service."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from ..schemas.errors import Refused, UsageError, needs_extra
from .entry import Entry, Receipt
from .reading import Reading

if TYPE_CHECKING:
    from .draft import Draft
    from .local import LocalBackend

P = ParamSpec("P")
T = TypeVar("T")


class Backend(ABC):
    location: str
    """For messages: it holds no password or token."""

    @abstractmethod
    def append_all(self, drafts: Iterable["Draft"]) -> Iterator[Receipt]:
        """All or nothing. The events are durable when this returns."""

    @abstractmethod
    def append_each(self, drafts: Sequence["Draft"]) -> list[Receipt | Refused]:
        """Each on its own, in order."""

    @abstractmethod
    def ask(self, read: Callable[Concatenate[Reading, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Answers one of the functions in `ledger.reads`, whose arguments and result JSON can carry."""

    @abstractmethod
    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        """The log in order, in constant memory."""

    def local(self, what: str) -> "LocalBackend":
        """For work that needs the database itself."""
        raise UsageError(f"{what} needs the database itself, and {self.location} is a service")

    @abstractmethod
    def close(self) -> None: ...


def connect(location: str) -> Backend:
    """Picks the backend for a path or a URL. Nothing is opened or created before its first use."""
    from .local import LocalBackend

    scheme, is_url, _ = location.partition("://")
    if not is_url:
        from .stores.sqlite import SqliteStore

        return LocalBackend(SqliteStore(location))
    if scheme.lower() in ("postgresql", "postgres"):
        with needs_extra("postgres", "A PostgreSQL ledger"):
            from .stores.postgres import PostgresStore

        return LocalBackend(PostgresStore(location))
    if scheme.lower() in ("http", "https"):
        with needs_extra("client", "A ledger behind a service"):
            from .remote.backend import RemoteBackend

        return RemoteBackend(location)
    raise UsageError(f"{scheme[:20]}:// is not a kind of ledger; use a path, postgresql:// or https://")
