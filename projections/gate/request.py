"""What a gate brings to a run from outside the log."""

from ..policy.changes import Change
from ..policy.model import Policy
from ..records import Record


class Terms(Record, frozen=True):
    policy: Policy | None = None
    """It replaces whatever the run recorded."""
    change: Change | None = None
    """The code to judge, as the gate saw it in git."""
    checks: dict[str, int] | None = None
    """The exit codes of the required checks, where the gate ran them itself."""
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    since_revert: tuple[str, ...] | None = None
    """Where the base has had this change and lost it: the commits since. A review has to start from one."""


NO_TERMS = Terms()
