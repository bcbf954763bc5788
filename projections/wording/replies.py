"""Turns a reviewer's reply, in any shape that real reviewers give, into the data of `evaluator.findings`.

Keys are added and findings sorted into the four lists, but nothing that the reviewer said is taken away.
"""

import re
from collections.abc import Sequence
from typing import Any

from ...errors import Malformed
from ...formats import envelopes, strict_json
from ...formats.keys import plain_key
from ...formats.reply import Json, Reply, find_answer
from ...schemas.base import validate
from ..loops.events import EvaluatorFindings, Findings
from ..quoting import shortlist
from . import objections, reader, sarif, stance, verdicts

FORM = (
    '{"verdict": "approve|reject", '
    '"findings": {"blocking": [], "important": [], "missing_evidence": [], "residual_risk": []}, '
    '"resolved": [], "checks": [{"name": "WHAT YOU CHECKED", "result": "pass"}]}'
)
ASK_FOR_VERDICT = (
    f'Your reply has no "verdict". Give it again with one, approve or reject, in this form: {FORM}'
)

_LISTS = {plain_key(name): name for name in Findings.model_fields}
_FLAT_LISTS = ("findings", "issues")
_TELLTALES = ("findings", "blocking", "important", "missing_evidence", "verdict", "overall_correctness")
_SUMMARIES = (
    "summary",
    "title",
    "description",
    "message",
    "issue",
    "finding",
    "text",
    "body",
    "detail",
    "details",
    "problem",
    "what",
    "comment",
    "note",
)
_NAMES = ("name", "check", "title", "command", "description")
_RESULTS = ("result", "status", "outcome", "conclusion", "verdict", "passed", "ok", "success")
_QUOTING = re.compile(
    r"\b(?:last|previous|prior|earlier) (?:round|review|reviewer|evaluat\w+)(?:'s \w+)? "
    r"(?:said|wrote|was|gave|replied|returned|reported):?\s*\Z",
    re.I,
)
_OWNING = re.compile(
    r"\b(?:my|here(?: is|'s) the) (?:final )?(?:review|verdict|evaluation)(?: is)?\W*\Z", re.I
)
_MID_SENTENCE = re.compile(r"\w [`\"']?\Z")
_PATHS = re.compile(r"(?:[\w ]++: ++)?(?:(?=[^\s,]*[/.]\w)[^\s,]++(?:, ++|\Z))++")
_UNFINISHED = re.compile(r"(?![-*+|] |\d+\. ).*[\w,:;(]")


def read_review(reply: str | Json, earlier: Sequence[str] = ()) -> Json:
    """Raises `Malformed`, with the form that was wanted, if it is unreadable.

    `earlier` are the reviewer's replies before it was asked again. The last readable one is its answer, and
    whatever the others held against the work is added to that.
    """
    texts = [*earlier, reply if isinstance(reply, str) else strict_json.encode(reply, "data").decode()]
    failures = []
    for place in reversed(range(len(texts))):
        try:
            data = _read(texts[place])
        except Malformed as error:
            failures.append(error)
        else:
            return _with_others(data, texts[:place] + texts[place + 1 :])
    *first, last = (reason.message for reason in failures[0].reasons)
    raise Malformed(*first, f"{last}. A review has this form: {FORM}")


def unreadable(texts: Sequence[str]) -> Json:
    """What is kept of replies that hold no answer: the lines in which they object."""
    return _with_others({"findings": {}}, texts)


def has_verdict(data: Json) -> bool:
    return verdicts.key_of(data) is not None


def _read(text: str, approves: bool = False) -> Json:
    opened = envelopes.unwrap(text)
    reply = find_answer(opened.text, _is_review, _TELLTALES)
    if _is_only_quoted(reply):
        raise Malformed("is cut short, or only quotes a review: it should end with its own")
    data = _shaped(_unwrapped(reply.answer), approves)
    if reply.around:
        own = data.get(objections.AROUND)
        data[objections.AROUND] = [own, reply.around] if own else reply.around
    data |= {"usage": opened.usage} if opened.usage else {}
    validate(EvaluatorFindings, data, "data")
    return data


def _is_only_quoted(reply: Reply) -> bool:
    """It is given as another's. Or it is not given as the reviewer's own, and stands amid other words.

    Those are a sentence that holds it, or a text that breaks off. A closing list of files is no such text.
    """
    before, last = reply.before[-200:], reply.after.rpartition("\n")[2].strip()
    if not before or _OWNING.search(before):
        return False
    is_unfinished = _UNFINISHED.fullmatch(last) and not _PATHS.fullmatch(last)
    breaks_off = is_unfinished and stance.of_verdict(last.rpartition(":")[2]) == "objects"
    return bool(_QUOTING.search(before) or breaks_off or (_MID_SENTENCE.search(before) and last.strip(".`")))


def _with_others(data: Json, others: Sequence[str]) -> Json:
    said: list[str] = []
    for text in others:
        try:
            other = _read(text, verdicts.approves(data))
        except Malformed:
            said += objections.in_text(text)
            continue
        said += objections.in_words(validate(EvaluatorFindings, other, "data"), other)
        for into, name, more in (
            *((data["findings"], *each) for each in other["findings"].items()),
            *((data, name, other.get(name)) for name in ("checks", "resolved")),
        ):
            if new := [each for each in _listed(more) if each not in _listed(into.get(name))]:
                into[name] = [*_listed(into.get(name)), *new]
    lists = validate(EvaluatorFindings, data, "data").findings if said else None
    if lists and all(not each or reader.says_none(each) for each in (lists.blocking, lists.important)):
        data["findings"]["blocking"] = [
            f"Outside its list of findings, the evaluator objects: {shortlist(said, 3, '; ')}"
        ]
    return data


def _is_review(value: Json) -> bool:
    value = _unwrapped(value)
    lists = (key for key, member in value.items() if isinstance(member, list))
    return (
        sarif.is_log(value)
        or _key(value, "findings", *verdicts.KEYS) is not None
        or any(plain_key(key) in (*_LISTS, *_FLAT_LISTS) for key in lists)
    )


def _unwrapped(value: Json) -> Json:
    """Such as `{"review": {…}}`."""
    inner = value[key] if len(value) == 1 and (key := _key(value, "review", "evaluation")) else None
    return inner if isinstance(inner, dict) else value


def _shaped(answer: Json, approves: bool) -> Json:
    if sarif.is_log(answer):
        return sarif.as_review(answer)
    if not (_is_review(answer) or has_verdict(answer)):
        return answer
    data = dict(answer)
    if key := _key(data, "checks"):
        data["checks"] = _checks(data.pop(key))
    key = _key(data, "findings")
    if key and isinstance(data[key], dict):
        data["findings"] = _four_lists(data.pop(key))
        return data
    verdict = _key(data, *verdicts.KEYS) or _key(data, *verdicts.LOOSE_KEYS)
    if verdict:
        approves = verdicts.approves(data) or stance.of_verdict(data[verdict]) == "approves"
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
    ratings = objections.tags_of(summary) if isinstance(summary, str) else []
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
