"""Whether a recorded refusal follows from its own attempt. The write path and the audit ask alike.

So the write path knows which of its refusals an auditor could not confirm, and marks those as it stores them.
"""

from collections.abc import Callable
from hashlib import sha256
from typing import Any

import orjson
from msgspec.structs import replace

from ...projections import engine
from ...projections.records import Recorded, View
from .. import attachments
from .draft import Draft

OUT_OF_CONTEXT = "out_of_context"
"""In `_resolved`: the attempt was judged after other events of its batch, which were then taken back."""
SETTLED = "attempt_settled"
"""In `_resolved`: a digest of what was settled about the attempt, which another release may settle anew."""
ID_CONFLICT = "id.conflict"
REPEAT_CONFLICT = "repeat.conflict"


def settled_mark(draft: Draft) -> dict[str, Any]:
    if not (draft.actor_families or draft.resolved):
        return {}
    settled = orjson.dumps([draft.actor_families, draft.resolved], option=orjson.OPT_SORT_KEYS)
    return {SETTLED: sha256(settled).hexdigest()[:16]}


def disagreement(
    view: View, refusal: Recorded[Any], attempt: Draft | None, is_taken: Callable[[str], bool]
) -> str | None:
    """How the rules differ from the refusal, in its place in the log. Codes count, and messages do not."""
    if attempt is None:
        return "its attempt is not a well-formed event"
    event = _in_place_of(refusal, attempt)
    if (home := engine.home(view, event)) != refusal.run:
        return f"its attempt belongs to the run {home!r}"
    recorded = {reason.code for reason in refusal.data.reasons}
    if recorded == {ID_CONFLICT} and attempt.id and is_taken(attempt.id):
        return None
    event = replace(event, run=home)
    may_attach = refusal.rules >= attachments.SINCE
    if recorded == {REPEAT_CONFLICT} and may_attach and engine.repeats(view, event) is not None:
        return None  # a refusal keeps nothing of the attachments, but a repeat hides nothing either
    codes = {reason.code for reason in engine.decide(view, event, attempt.expected_seq)}
    if not codes:
        return "the rules would have admitted its attempt"
    if codes != recorded:
        return f"the rules give {', '.join(sorted(codes))}, not {', '.join(sorted(recorded)):.300}"
    return None


def _in_place_of(refusal: Recorded[Any], attempt: Draft) -> Recorded[Any]:
    return replace(
        refusal,
        id=attempt.id or refusal.id,
        type=attempt.type,
        run=attempt.run,
        actor_id=attempt.actor_id,
        actor_model=attempt.actor_model,
        actor_families=attempt.actor_families,
        occurred_at=attempt.occurred_at,
        data=attempt.data,
        resolved={**attempt.resolved, "clock": refusal.clock},
        sent_json=attempt.sent.decode(),
    )
