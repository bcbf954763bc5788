"""The objections that rules 1 see. Frozen: entries that those rules admitted are judged by it for ever."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ...errors import Reason
from ...formats.keys import plain_key

if TYPE_CHECKING:
    from ..loops.events import Check, EvaluatorFindings

_EXIT_CODES = {"exitcode", "exitstatus", "returncode", "rc"}
_APPROVALS = {"passed", "pass", "ok", "success", "approved", "accepted"}
_VERDICTS = {"verdict", "decision", "recommendation", "route", "status", "result"}
_REJECTIONS = {
    *("reject", "rejected", "fail", "failed", "block", "blocked", "continue", "incomplete"),
    *("requestchanges", "changesrequested", "needschanges", "needswork", "revise"),
}
_LISTS = {"critical", "blockers", "issues", "problems", "bugs", "defects", "major"}
_GRAVE = {"blocking", "blocker", "important", "critical"}


def contradiction(check: Check) -> str | None:
    """What says that a check failed, other than its `result` and `exit_code`."""
    for key, value in (check.__pydantic_extra__ or {}).items():
        name = plain_key(key)
        if (name in _EXIT_CODES and type(value) is int and value) or (name in _APPROVALS and value is False):
            return f"{key[:40]} is {str(value).lower()}"
    return None


def unread(evaluation: EvaluatorFindings) -> Reason | None:
    """The warning for an evaluation that seems to object, though its findings let the loop complete."""
    found = evaluation.findings
    if found.blocking or found.important or found.missing_evidence:
        return None
    if not (keys := list(dict.fromkeys(_objecting_keys(evaluation)))):
        return None
    message = f"the evaluator lists no serious finding, but seems to object under {', '.join(keys[:5])}."
    return Reason("loop.objection_unread", f"{message} Only `findings` counts: have it list them there.")


def _objecting_keys(evaluation: EvaluatorFindings) -> Iterator[str]:
    for key, value in (evaluation.__pydantic_extra__ or {}).items():
        name = plain_key(key).removesuffix("issues").removesuffix("findings") or "issues"
        if (
            (name in _APPROVALS and value is False)
            or (name in _VERDICTS and _word(value) in _REJECTIONS)
            or ((name in _LISTS or name in _GRAVE) and isinstance(value, list) and value)
        ):
            yield key[:40]
    for risk in evaluation.findings.residual_risk:
        if not isinstance(risk, str) and _word((risk.__pydantic_extra__ or {}).get("severity")) in _GRAVE:
            yield "a residual risk's severity"


def _word(value: Any) -> str:
    return plain_key(value) if isinstance(value, str) and len(value) < 40 else ""
