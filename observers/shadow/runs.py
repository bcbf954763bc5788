"""Which run a step of sealed tests is about, and how that run stands afterwards."""

import os
from contextlib import suppress

from ...errors import Denied, NotFound
from ...ledger.clerk import Clerk
from ...ledger.imports.source import fingerprint
from ...projections.shadow import reads
from ...projections.shadow.status import ShadowStatus
from .. import recording


def shadow_run(
    clerk: Clerk, event_type: str, run: str | None, event_id: str | None, *, may_start: bool = False
) -> str:
    """With `may_start`, a ledger that has no run yet gets one."""

    def guess() -> str:
        try:
            return clerk.read(reads.shadow_run_for, event_type=event_type)
        except NotFound:
            if not may_start:
                raise
            return f"sealed-{fingerprint(event_id)[:6] if event_id else os.urandom(3).hex()}"

    return recording.choose_run(clerk, run, event_id, guess)


def verdict_on(clerk: Clerk, run: str) -> ShadowStatus | None:
    """None for a token that may only append."""
    with suppress(Denied):
        return clerk.read(reads.shadow_status, run=run)
    return None
