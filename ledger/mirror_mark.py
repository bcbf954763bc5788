"""What makes a ledger a mirror. The mark lies beside the log, which has to stay just as its source's is."""

from ..errors import UsageError
from .stores.base import TREE, Snapshot, Transaction

KEY = "mirror"
SCRUBBED, UNSCRUBBED = "scrubbed", "unscrubbed"
"""Whether the files may still hold bytes that were erased, as after a kill."""


def mark_of(ledger: Snapshot) -> str | None:
    """None unless it is a mirror."""
    return ledger.state(TREE, KEY)


def set_mark(ledger: Transaction, mark: str) -> None:
    ledger.put(TREE, [(KEY, mark)])


def check_takes_appends(ledger: Snapshot, location: str) -> None:
    if mark_of(ledger):
        raise UsageError(
            f"{location} is a mirror, and takes no appends. Write to its source. "
            "To go on from here instead, `restore` it into a new ledger."
        )
