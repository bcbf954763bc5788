"""Where `restore` and `mirror` take entries from. Each is read twice: to be checked, and to be stored."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import IO, NamedTuple

import msgspec

from ...errors import Unavailable, UsageError, cannot, within
from ...formats import files
from ...formats.files import StrPath
from .. import attachments
from ..attachments import Attachment
from ..backend import Backend
from ..connect import connect
from ..entry import Entry
from ..local import LocalBackend
from ..reads import runs
from . import export, folder
from .verify import size_hint

_SQLITE = b"SQLite format 3\x00"


class LogSource(NamedTuple):
    """`entries` gives those past a position, unchecked. `total` is a hint for the progress bar."""

    name: str
    entries: Callable[[int], Iterator[Entry]]
    attachment: attachments.Source
    total: int | None = None


def is_export(location: str) -> bool:
    """As against a ledger's file or URL. Standard input is one."""
    if not os.path.isfile(location):
        return "://" not in location
    with files.opened(location) as stream:
        return stream.read(len(_SQLITE)) != _SQLITE


@contextmanager
def at(location: str, attachments_in: StrPath | None) -> Iterator[LogSource]:
    """An export, or a ledger's file or URL."""
    if is_export(location):
        with _of_export(location, attachments_in) as source:
            yield source
    else:
        refuse_folder(attachments_in)
        with closing(connect(location)) as backend, of_ledger(backend) as source:
            yield source


def refuse_folder(attachments_in: StrPath | None) -> None:
    if attachments_in is not None:
        raise UsageError("--attachments goes with an export. A ledger holds its own.")


@contextmanager
def _of_export(path: StrPath, attachments_in: StrPath | None) -> Iterator[LogSource]:
    def entries(after: int) -> Iterator[Entry]:
        stream.seek(0)
        return islice(export.read(stream), after, None)

    with files.opened(path) as given, files.rereadable(given) as stream, within(files.label(path)):
        yield LogSource(files.label(path), entries, folder.source(attachments_in))


@contextmanager
def of_ledger(backend: Backend) -> Iterator[LogSource]:
    """A database is read at one moment, with no write. What a service sends is kept for the second read."""
    if isinstance(backend, LocalBackend):
        with backend.store.read() as log:
            yield LogSource(
                backend.location,
                lambda after: log.entries(after=after or None),
                log.attachment,
                size_hint(log),
            )
        return
    with (
        cannot("use the temporary folder", Unavailable),
        tempfile.TemporaryFile() as listings,
        tempfile.TemporaryFile() as contents,
    ):
        fetched = _Fetched(backend, listings, contents)
        yield LogSource(backend.location, fetched.entries, fetched.attachment, backend.read(runs.size))


class _Fetched:
    """Its files have no names, so not even a kill leaves text behind that may later have to be erased."""

    def __init__(self, service: Backend, listings: IO[bytes], contents: IO[bytes]) -> None:
        self._service, self._listings, self._contents = service, listings, contents
        self._listed_after: int | None = None
        self._spans: dict[Attachment, range] = {}

    def entries(self, after: int) -> Iterator[Entry]:
        if after != self._listed_after:
            self._listings.truncate(self._listings.seek(0))
            for entry in self._service.entries(after=after or None):
                self._listings.write(msgspec.json.encode(entry) + b"\n")
            self._listed_after = after
        self._listings.seek(0)
        return (Entry._make(msgspec.json.decode(line)) for line in self._listings)

    def attachment(self, attachment: Attachment) -> Iterator[bytes]:
        file = self._contents
        if attachment not in self._spans:
            start = file.seek(0, os.SEEK_END)
            file.writelines(attachments.checked(attachment, self._service.attachment) or ())
            self._spans[attachment] = range(start, file.tell())
        if span := self._spans[attachment]:
            file.seek(span.start)
            yield file.read(attachments.SALT)
            for start in span[attachments.SALT :: attachments.PART]:
                yield file.read(min(attachments.PART, span.stop - start))
