"""The gate for an orchestrator whose token may append and not read.

It gets the verdict on its own runs, and the code of each reason. Sealed tests stay as hidden from it as they
are elsewhere: it is told that they stand in the way, and not their score.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from ...errors import Denied, Reason
from ...projections.gate.judge import Gate
from ...projections.runs import existing
from ...projections.shadow.records import SHADOW_SCORES
from ..history import StoredHistory
from . import gates

_WITHHELD = "this is about the sealed tests, and takes the read scope to see. `shadow feedback` is open."


def own_gate(history: StoredHistory, recorder: str, is_granted: bool, given: Mapping[str, Any]) -> Gate:
    """A run is the recorder's own if they began it, or if it `is_granted` to them by name."""
    run = given["run"]
    if not is_granted and history.entry(existing(history, run).first_seq).recorder != recorder:
        raise Denied(
            f"the token {recorder!r} did not begin the run {run[:256]!r}, so that gate needs the read scope, "
            "or a token that was made for the run with --run."
        )
    if given.get("max_shadow") and history.get(SHADOW_SCORES, run):
        raise Denied("max_shadow needs the read scope, since trying several would tell the score.")
    gate = gates.gate(history, **given)
    return replace(
        gate,
        shadow=None,
        reasons=_shown(gate.reasons),
        warnings=_shown(gate.warnings),
        notes=_shown(gate.notes),
    )


def _shown(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    told = (Reason(one.code, _WITHHELD) if one.code.startswith("shadow.") else one for one in reasons)
    return tuple(dict.fromkeys(told))
