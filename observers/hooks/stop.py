"""Records what a hook answered to a stop."""

from collections.abc import Iterable

from ...ledger.clerk import Clerk
from ...ledger.write.clock import new_id
from .. import recording

_TYPES = {"block": "hook.blocked", "release": "hook.released", "wait": "hook.waited"}


def record_answer(clerk: Clerk, decision: str, run: str, session: str | None, reasons: Iterable[str]) -> None:
    recording.record(clerk, _TYPES[decision], run, {"session": session, "reasons": list(reasons)}, new_id())
