"""The backend that runs the rules in this process, on a store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, Concatenate

from ..errors import Refused, Unavailable, Ungranted
from .attachments import Attachment
from .backend import Backend, P, T
from .entry import Entry, Receipt
from .history import StoredHistory
from .stores.base import RowStream, Store
from .versions import known_head

if TYPE_CHECKING:
    from .write.draft import Draft
    from .write.writer import Writer


class LocalBackend(Backend):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.location = store.location

    @cached_property
    def writer(self) -> "Writer":
        from .write.writer import Writer  # it brings in pydantic, which `gate` and `status` do without

        return Writer(self.store)

    def append_all(self, drafts: Iterable["Draft"]) -> Iterator[Receipt]:
        return self.writer.append_all(drafts)

    def append_each(self, drafts: Sequence["Draft"]) -> list[Receipt | Refused]:
        return self.writer.append_each(drafts)

    def read(
        self, read: Callable[Concatenate[StoredHistory, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        with self.history() as history:
            return read(history, *args, **kwargs)

    def entries(self, *, run: str | None = None, after: int | None = None) -> Iterator[Entry]:
        with self.store.read() as snapshot:
            yield from snapshot.entries(run=run, after=after)

    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        with self.store.read() as snapshot:
            yield from snapshot.attachment(attachment)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> RowStream:
        with self.history():  # which brings old projection tables up to date
            return self.store.query(sql, parameters)

    def close(self) -> None:
        super().close()
        self.store.close()

    @contextmanager
    def history(self) -> Iterator[StoredHistory]:
        with self.store.read() as snapshot, ExitStack() as resources:
            if snapshot.projections_current:
                yield StoredHistory(snapshot, resources)
                return
        # Old projections are rebuilt once. Without write access, each read replays the log instead.
        from .fold import rebuild  # it brings in the models, as the writer does

        with suppress(Unavailable, Ungranted), self.store.write() as transaction:
            known_head(transaction)
            if not transaction.projections_current:
                self.writer.forget()
                rebuild(transaction)
        with self.store.read() as snapshot, ExitStack() as resources:
            yield StoredHistory(snapshot, resources)
