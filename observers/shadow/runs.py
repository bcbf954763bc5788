"""Which run and repository a step of sealed tests is about, and how that run stands afterwards."""

import os
from contextlib import suppress
from pathlib import Path

from ...errors import Denied, NotFound, UsageError
from ...ledger.clerk import Clerk
from ...ledger.imports.source import fingerprint
from ...projections.shadow import reads
from ...projections.shadow.status import ShadowStatus
from .. import git, recording


def implementers_root(repo: Path) -> Path:
    if root := git.repository_root(repo):
        return root
    raise UsageError(f"{repo.resolve()} is not in a git repository. Name the implementer's with --repo.")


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
