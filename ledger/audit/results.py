"""What the audit commands return."""

from collections.abc import Callable
from dataclasses import dataclass

from ...errors import Reason, Tampered
from ..entry import Receipt

Progress = Callable[[int, int | None], None]
"""Told now and then how many entries are done, and of how many, where that is known."""


class TamperedEntry(Tampered):
    """The log is not what the ledger wrote, and `seq` is the first position at which that shows."""

    def __init__(self, seq: int, problem: str) -> None:
        super().__init__(f"entry {seq} {problem}")
        self.seq, self.args = seq, (seq, problem)


@dataclass(frozen=True, slots=True)
class Redaction:
    """Text was erased from the entry `seq`, as the entry `recorded_in` says."""

    seq: int
    recorded_in: int
    pointers: tuple[str, ...]
    reason: str


@dataclass(frozen=True, slots=True)
class AttachmentCounts:
    """The `present` were checked. A recorded erasure accounts for the `erased`. The `withheld` are absent."""

    present: int = 0
    erased: int = 0
    withheld: int = 0


@dataclass(frozen=True, slots=True)
class Verification:
    """An audit that passed: the claims that it has shown, and those that it has not.

    `head` is the last entry's hash. `beyond_checkpoint` counts the entries that no checkpoint given to
    the audit covers, which is all of them if none was. `rules` are those of the first entry and the last.
    """

    entries: int
    head: str
    beyond_checkpoint: int
    shown: tuple[Reason, ...]
    not_shown: tuple[Reason, ...]
    redactions: tuple[Redaction, ...]
    warnings: tuple[Reason, ...]
    rules: tuple[int, int] | None = None
    attachments: AttachmentCounts = AttachmentCounts()


@dataclass(frozen=True, slots=True)
class Mirrored:
    """An update of a mirror that passed. It now has `entries`, of which `added` are new, and ends in `head`.

    `redactions` are those that the new entries record. `not_shown` and `warnings` are of the whole copy.
    """

    entries: int
    head: str
    added: int
    not_shown: tuple[Reason, ...]
    redactions: tuple[Redaction, ...]
    warnings: tuple[Reason, ...]


@dataclass(frozen=True, slots=True)
class Anchored:
    """The first `size` entries existed by `stamped_at`. `receipt` is of the `checkpoint.anchored` event."""

    receipt: Receipt
    size: int
    stamped_at: str


@dataclass(frozen=True, slots=True)
class PublishedCopies:
    """The refs on one of git's remotes that hold a text, and the shell command that replaces them."""

    remote: str
    refs: tuple[str, ...]
    command: str


@dataclass(frozen=True, slots=True)
class Redacted:
    """`receipt` is of the `data.redacted` event. `also_in` lists the entries that still hold the text.

    It is None if the text had been erased already, since nothing is then left to search for. `copies`
    gives the position and the pointer of each copy there that a redaction can reach. `also_redacted` lists
    the other entries that it was erased from. `in_attachments` gives the position and the name of each
    attachment that still holds it, and `erased_attachments` of each that was erased. The rest is as in
    `Erased`.
    """

    receipt: Receipt
    seq: int
    also_in: tuple[int, ...] | None
    copies: tuple[tuple[int, str], ...] = ()
    also_redacted: tuple[int, ...] = ()
    in_attachments: tuple[tuple[int, str], ...] = ()
    erased_attachments: tuple[tuple[int, str], ...] = ()
    files: tuple[str, ...] = ()
    left: tuple[Reason, ...] = ()
    published: tuple[PublishedCopies, ...] = ()


@dataclass(frozen=True, slots=True)
class Erased:
    """What an erasure by text or by date did. `receipts` are of the events that record it.

    `entries` were redacted. `attachments`, each a position and a name, were erased, as was text in the hooks'
    `files`. `left` says where the text could not be erased or looked for, and why.
    """

    receipts: tuple[Receipt, ...] = ()
    entries: tuple[int, ...] = ()
    attachments: tuple[tuple[int, str], ...] = ()
    files: tuple[str, ...] = ()
    left: tuple[Reason, ...] = ()
    published: tuple[PublishedCopies, ...] = ()
