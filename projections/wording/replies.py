"""Turns a reviewer's reply, in any shape that real reviewers give, into the data of `evaluator.findings`.

Keys are added and findings sorted into the four lists, but nothing that the reviewer said is taken away.
"""

import re
from typing import Any

from ...errors import Malformed
from ...formats import envelopes, strict_json
from ...formats.keys import plain_key
from ...formats.reply import Json, find_answer
from ...schemas.base import validate
from ..loops.events import EvaluatorFindings, Findings
from . import sarif, stance

FORM = (
    '{"findings": {"blocking": [], "important": [], "missing_evidence": [], "residual_risk": []}, '
    '"checks": [{"name": "WHAT YOU CHECKED", "result": "pass"}]}'
)

_LISTS = {plain_key(name): name for name in Findings.model_fields}
_FLAT_LISTS = ("findings", "issues")
_VERDICTS = ("verdict", "overallcorrectness", "decision", "approved")
_TELLTALES = ("findings", "blocking", "important", "missing_evidence", "verdict", "overall_correctness")
_SUMMARIES = ("summary", "title", "description", "message", "issue", "finding", "text", "body", "detail")
_NAMES = ("name", "check", "title", "command", "description")
_RESULTS = ("result", "status", "outcome", "conclusion", "verdict", "passed", "ok", "success")


def read_review(reply: str | Json) -> Json:
    """Raises `Malformed`, with the form that was wanted, if the reply is unreadable."""
    try:
        data = _read(reply if isinstance(reply, str) else strict_json.encode(reply, "data").decode())
        validate(EvaluatorFindings, data, "data")
    except Malformed as error:
        *first, last = (reason.message for reason in error.reasons)
        raise Malformed(*first, f"{last}. A review has this form: {FORM}") from None
    return data


def _read(text: str) -> Json:
    opened = envelopes.unwrap(text)
    reply = find_answer(opened.text, _is_review, _TELLTALES)
    data = _shaped(_unwrapped(reply.answer))
    if reply.around:
        own = data.get("surrounding_text")
        data["surrounding_text"] = [own, reply.around] if own else reply.around
    return {**data, "usage": opened.usage} if opened.usage else data


def _is_review(value: Json) -> bool:
    value = _unwrapped(value)
    lists = (key for key, member in value.items() if isinstance(member, list))
    return (
        sarif.is_log(value)
        or _key(value, "findings", *_VERDICTS) is not None
        or any(plain_key(key) in (*_LISTS, *_FLAT_LISTS) for key in lists)
    )


def _unwrapped(value: Json) -> Json:
    """Such as `{"review": {…}}`."""
    inner = value[key] if len(value) == 1 and (key := _key(value, "review", "evaluation")) else None
    return inner if isinstance(inner, dict) else value


def _shaped(answer: Json) -> Json:
    if sarif.is_log(answer):
        return sarif.as_review(answer)
    if not _is_review(answer):
        return answer
    data = dict(answer)
    if key := _key(data, "checks"):
        data["checks"] = _checks(data.pop(key))
    key = _key(data, "findings")
    if key and isinstance(data[key], dict):
        data["findings"] = _four_lists(data.pop(key))
        return data
    verdict = _key(data, *_VERDICTS) or _key(data, "status", "result", "recommendation")
    approves = verdict is not None and stance.of_verdict(data[verdict]) == "approves"
    lists = _four_lists({key: data.pop(key) for key in answer if plain_key(key) in _LISTS})
    for key in [key for key in data if plain_key(key) in _FLAT_LISTS]:
        for finding in map(_finding, _listed(data.pop(key))):
            lists.setdefault(_list_for(finding, approves), []).append(finding)
    if verdict and not data.get("checks") and isinstance(data[verdict], str | bool):
        data["checks"] = [{"name": verdict, "result": "pass" if approves else data[verdict]}]
    return {**data, "findings": lists}


def _four_lists(given: Json) -> Json:
    """An unknown list keeps its name, for the model to refuse."""
    lists: Json = {}
    for key, findings in given.items():
        lists.setdefault(_LISTS.get(plain_key(key), key), []).extend(map(_finding, _listed(findings)))
    return lists


def _list_for(finding: Any, approves: bool) -> str:
    """Only a finding that is rated low, or medium in a review that approves, lets the loop complete."""
    summary = finding.get("summary") if isinstance(finding, dict) else finding
    ratings = re.findall(r"^\W*\[(\w+)\]", summary[:40]) if isinstance(summary, str) else []
    if isinstance(finding, dict):
        ratings += [
            v for k, v in finding.items() if v is not None and (stance.key_is("severity", k) or k == "level")
        ]
    levels = set(map(stance.severity, ratings))
    if "grave" in levels:
        return "blocking"
    return (
        "residual_risk" if levels and levels <= {"mild", "middling" if approves else "mild"} else "important"
    )


def _finding(finding: Any) -> Any:
    return _with(finding, "summary", _SUMMARIES)


def _checks(checks: Any) -> Any:
    if isinstance(checks, dict) and not _key(checks, "name"):  # results by name
        checks = [
            {"name": k, **v} if isinstance(v, dict) else {"name": k, "result": v} for k, v in checks.items()
        ]
    named = (_with(_with(check, "name", _NAMES), "result", _RESULTS) for check in _listed(checks))
    return [{"result": None, **c} if isinstance(c, dict) and "exit_code" in c else c for c in named]


def _with(item: Any, wanted: str, others: tuple[str, ...]) -> Any:
    """Gives an object the `wanted` key, from the first of the `others` that it has."""
    if not isinstance(item, dict) or wanted in item:
        return item
    key = _key({key: value for key, value in item.items() if isinstance(value, str | bool)}, *others)
    return {wanted: item[key], **item} if key else item


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _key(value: Json, *names: str) -> str | None:
    """The first of `names` that the object has, as it spells it."""
    spelled = {plain_key(key): key for key in value}
    return next((name if name in value else spelled[name] for name in names if name in spelled), None)
