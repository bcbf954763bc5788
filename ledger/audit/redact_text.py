"""`redact --text`: finds a text in every entry and attachment, and erases all of it that can be.

Each step is a transaction of its own, so text on which a verdict rests holds nothing else back. The user
still has the text, so a command that was interrupted finds the rest when it is run again.
"""

from ...formats.search import Search
from ..entry import Receipt
from ..local import LocalBackend
from . import redact, redact_attachments
from .copies import Copies, Pointers
from .results import Erased, Progress


def redact_text(
    backend: LocalBackend, recorder: str, search: Search, reason: str, progress: Progress | None
) -> Erased:
    receipts: list[Receipt] = []
    redacted: set[int] = set()

    def erase(pointers: Pointers) -> None:
        receipts.extend(redact.redact_all(backend, recorder, pointers, reason, progress))
        redacted.update(pointers)

    with backend.store.read() as log:
        found = redact_attachments.holding(log, search)
        copies = Copies(log.entries(), search)
    copies.erase(erase)
    with backend.writer.appending() as appender:
        erased, records = redact_attachments.erase(appender, found, reason, recorder)
    redact.scrub(backend, "the text is erased")
    return Erased((*receipts, *records), tuple(sorted(redacted)), redact.places(erased), left=copies.left())
