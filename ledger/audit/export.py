"""The log as JSON Lines: an object for each entry, with `data` as a string, so that its bytes survive."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from io import BufferedIOBase
from operator import itemgetter
from typing import Any

import orjson

from ...errors import Malformed, Tampered
from ...formats import files, strict_json
from ...formats.figures import counted
from ...formats.files import StrPath
from ...schemas.event_types import ERASED
from .. import attachments
from ..attachments import Attachment
from ..backend import Backend
from ..entry import Entry
from ..local import LocalBackend
from ..notices import warn
from . import folder
from .results import TamperedEntry

_MAX_LINE = 8 * strict_json.MAX_BYTES  # room for the largest refusal, with all of it escaped again
_BATCH_BYTES = 2 * strict_json.MIB
_values = itemgetter(*Entry._fields)


def lines(entries: Iterable[Entry]) -> Iterator[bytes]:
    for entry in entries:
        try:
            yield orjson.dumps(entry._asdict(), option=orjson.OPT_APPEND_NEWLINE)
        except TypeError:
            raise TamperedEntry(entry.seq, "holds a value that is not text. Run `verify`.") from None


def export(backend: Backend, attachments_to: StrPath | None) -> Iterator[bytes]:
    """The lines. The folder of attachments appears after the last, and a warning says what it lacks."""
    left_out = 0
    with ExitStack() as stack:
        draft = None if attachments_to is None else stack.enter_context(folder.new_folder(attachments_to))
        log = stack.enter_context(backend.store.read()) if isinstance(backend, LocalBackend) else backend
        for entry in log.entries():
            yield from lines([entry])
            named, erased = _attachments_of(entry)
            left_out += len(named) - erased
            for attachment in named:
                if draft and (kept := attachments.checked(attachment, log.attachment)):
                    folder.write(draft, attachment, kept)
                    left_out -= 1
    if left_out > 0:
        cause = (
            ", since the ledger lacks their bytes"
            if draft
            else ". `backup` keeps them, as does `--attachments FOLDER`"
        )
        warn(f"the export leaves out {counted(left_out, 'attachment')}{cause}.")


def _attachments_of(entry: Entry) -> tuple[list[Attachment], int]:
    """Those that it names, and how many it erases. A tampered log is exported too, for an audit to judge."""
    with suppress(Tampered):
        return attachments.named_by(entry), len(attachments.erased_by(entry)) if entry.type == ERASED else 0
    return [], 0


def read(stream: BufferedIOBase) -> Iterator[Entry]:
    """The entries of an export, unchecked. A file that starts as one and then breaks off is damaged."""
    started = False
    try:
        for number, line in files.lines(stream, _MAX_LINE):
            yield _entry(number, line)
            started = True
    except Malformed as error:
        if started:
            raise Tampered(str(error)) from None
        raise Malformed(f"is not the export of a ledger: {error}") from None
    if not started:
        raise Malformed("holds no entries")


def batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Groups that are small in memory, however large their entries are."""
    batch, size = [], 0
    for entry in entries:
        batch.append(entry)
        if (size := size + len(entry.data) + 1000) > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _entry(number: int, line: str) -> Entry:
    try:
        members = strict_json.parse(line)
        as_written = orjson.dumps(members).decode() == line.rstrip()
    except (ValueError, TypeError):
        as_written = False
    if not as_written:  # another tool wrote this line, so it may hide one value behind a duplicate key
        members = _strictly(number, line)
    if not isinstance(members, dict):
        raise Malformed(f"line {number}: is not an object")
    try:
        if len(members) == len(Entry._fields):
            return Entry._make(_values(members))
    except KeyError:
        pass
    odd = ", ".join(sorted(members.keys() ^ Entry._fields))
    kind = Tampered if members.keys() & {"data_hash", "prev"} else Malformed  # which only an entry has
    raise kind(f"line {number}: does not have exactly an entry's keys; it differs in {odd:.200}")


def _strictly(number: int, line: str) -> Any:
    values = [value for _, value in strict_json.decode_each(line, number)]
    return values[0] if len(values) == 1 else None
