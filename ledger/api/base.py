"""Opening a ledger, and appending to it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ...schemas.errors import Malformed, Refused, UsageError, located
from ..backend import Backend, connect
from ..entry import Receipt

if TYPE_CHECKING:
    from ...schemas.event import Event
    from ..draft import Draft

DEFAULT_RECORDER = "main"


class Base:
    def __init__(self, backend: Backend, recorder: str) -> None:
        self._backend = backend
        self._recorder = recorder

    @classmethod
    def open(cls, location: str | os.PathLike[str], *, recorder: str = DEFAULT_RECORDER) -> Self:
        """Opens a SQLite file, a `postgresql://` database or an `http(s)://` service.

        The first write creates a missing ledger. `recorder` is who appends; a service sets it itself.
        """
        if recorder != DEFAULT_RECORDER:
            from ...schemas.base import check_name

            check_name(recorder, "recorder")
        if not os.fspath(location):
            raise UsageError("the ledger's location is empty; give a path or a URL")
        return cls(connect(os.fspath(location)), recorder)

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(self, event: "Event | Mapping[str, Any]") -> Receipt:
        """Adds one event, and returns once it is durable. A retry returns the first receipt.

        Raises Refused if it breaks a rule, which is recorded, and Malformed if it cannot be read.
        """
        (answer,) = self._backend.append_each([self._prepare(event, self._recorder)])
        if isinstance(answer, Refused):
            raise answer
        return answer

    def append_many(self, events: Iterable["Event | Mapping[str, Any]"]) -> list[Receipt]:
        """Adds all of the events or none. Other writers wait while `events` is read."""
        return list(self._backend.append_all(self._drafts(enumerate(events, 1), "event {}")))

    def _drafts(self, placed: Iterable[tuple[object, object]], place: str = "{}") -> Iterator["Draft"]:
        prepare, recorder = self._prepare, self._recorder
        for where, event in placed:
            try:
                yield prepare(event, recorder)
            except Malformed as error:
                raise located(error, place.format(where)) from None

    @cached_property
    def _prepare(self) -> Callable[[object, str], "Draft"]:
        from ..draft import prepare  # it brings in pydantic, which reads do without

        return prepare
