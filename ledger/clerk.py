"""An open ledger's inner interface. The faces and the observers work with it, and `Ledger` wraps it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate

from msgspec.structs import replace

from ..errors import Refused, UsageError
from ..schemas.names import check_name
from .backend import Backend, P, T
from .entry import Receipt
from .history import StoredHistory
from .local import LocalBackend
from .write import tracing

if TYPE_CHECKING:
    from .write.draft import Draft
    from .write.uploads import Attachments

DEFAULT_RECORDER = "main"


class Clerk:
    """Appends in the name of one recorder, and asks reads."""

    def __init__(self, backend: Backend, recorder: str) -> None:
        check_name(recorder, "recorder")
        self.backend = backend
        self.recorder = recorder
        self.location = backend.location
        self.file = None if "://" in self.location else Path(self.location)

    def close(self) -> None:
        self.backend.close()

    def read(
        self, read: Callable[Concatenate[StoredHistory, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Give the arguments by keyword: a service is sent them by name."""
        return self.backend.read(read, *args, **kwargs)

    def append(self, event: object, attachments: "Attachments | None" = None) -> Receipt:
        draft = self.draft(event)
        if attachments:
            from .write.uploads import uploaded

            with uploaded(attachments) as uploads:
                (answer,) = self.backend.append_each([replace(draft, attachments=uploads)])
        else:
            (answer,) = self.backend.append_each([draft])
        if isinstance(answer, Refused):
            raise answer
        return answer

    def append_all(self, placed: Iterable[tuple[object, object]], place: str = "{}") -> Iterator[Receipt]:
        return self.backend.append_all(self.drafts(placed, place))

    def draft(self, event: object) -> "Draft":
        return self._prepare(event, self.recorder, None, tracing.current())

    def drafts(self, placed: Iterable[tuple[object, object]], place: str = "{}") -> Iterator["Draft"]:
        """Each event comes after its place, such as a line's number, which an error then names."""
        from .write.draft import prepare_many  # it brings in pydantic, which reads do without

        return prepare_many(placed, place, self.recorder, tracing.current())

    def local(self, what: str) -> LocalBackend:
        """For work that needs the database itself."""
        if isinstance(self.backend, LocalBackend):
            return self.backend
        raise UsageError(f"{what} needs the database itself, and {self.location} is a service")

    @cached_property
    def _prepare(self) -> Callable[[object, str, int | None, str | None], "Draft"]:
        from .write.draft import prepare  # it brings in pydantic, which reads do without

        return prepare
