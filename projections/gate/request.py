"""What a caller asks of the gate."""

from collections.abc import Sequence
from typing import Literal

from ...errors import Reason, UsageError
from ..policy.changes import Change
from ..policy.model import Policy
from ..records import Record

Part = Literal["loop", "shadow"]


class GateRequest(Record, frozen=True, forbid_unknown_fields=True):
    policy: Policy | None = None
    """It replaces whatever the run recorded."""
    change: Change | None = None
    """The code to judge, as the gate saw it in git. Without it, that is the run's last output."""
    checks: Literal["recorded", "run", "ignored"] = "recorded"
    """What counts for the required checks: what the run recorded, the gate's own run of them, or nothing."""
    revision: str | None = None
    """The tree that the change has to end at, or else that the run has to be of."""
    only: Part | None = None
    max_shadow: float | None = None
    min_conformance: int | None = None
    strict: bool = False
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.allow or self.deny:
            from ..policy.file import unknown_code

            if problems := [*filter(None, map(unknown_code, (*self.allow, *self.deny)))]:
                raise UsageError(*problems)
        if self.max_shadow is not None and not 0 <= self.max_shadow <= 100:
            raise UsageError(f"the highest shadow score allowed must be from 0 to 100, not {self.max_shadow}")
        if self.min_conformance is not None and not 1 <= self.min_conformance <= 4:
            raise UsageError(
                f"the conformance level asked for must be from 1 to 4, not {self.min_conformance}"
            )
        if self.only not in (None, "loop", "shadow"):
            raise UsageError(f"only takes loop or shadow, not {self.only!r}")

    def denied(self, policy: Policy, warnings: Sequence[Reason], notes: Sequence[Reason]) -> list[Reason]:
        """Whatever anyone denies is denied, so a flag cannot loosen a policy."""
        denied, allowed = {*self.deny, *policy.gate.deny}, {*self.allow, *policy.gate.allow}
        return [
            *(each for each in warnings if each.code in denied or (self.strict and each.code not in allowed)),
            *(each for each in notes if each.code in denied),
        ]
