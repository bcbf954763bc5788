"""What a reviewer holds against the work outside its serious findings, where the rules would never see it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sized
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from ...formats.keys import plain_key
from ...formats.unicode import without_newer
from . import stance, verdicts
from .reading import Objection, Path, ResultReading, Verdict, value_at
from .results import BUDGET, Results

if TYPE_CHECKING:
    from ..loops.events import Check, EvaluatorFindings

_MAX_OBJECTIONS = 10
_COST_OF_VALUE = 20
_MAX_MEMBERS = 50
_TOTAL = re.compile("(?:total)?(?:findings|issues)(?:count|found)?")
_SENTENCE_END = re.compile(r"[.;] | [-\u2013] |\u2014")
_BROKEN_REJECTION = re.compile(
    r'"(?:(?:blocking|important)"\s*:\s*\[\s*[{"](?!none\b)|verdict"\s*:\s*"(?:re|fail|block)'
    r'|severity"\s*:\s*"(?:critical|high|block|major))[^\]]{0,200}',
    re.I,
)
_TAG = re.compile(r"^\W*\[(\w+)\]")
AROUND = "surrounding_text"
"""The key of what a reply said outside its JSON."""


class _Found(NamedTuple):
    objection: Objection
    value: Any = None
    """What it points to. For prose it is the line, and `text` is the whole."""
    rejects: bool = False
    """No reader could take it for anything but a rejection."""
    is_verdict: bool = False
    """It judges the whole, and so adds nothing to a finding."""
    text: str = ""

    def located(self) -> Objection:
        if self.objection.kind != "prose":
            return self.objection
        start = self.text.find(self.value)
        return replace(self.objection, span=(start, start + len(self.value)))


def find(
    evaluation: EvaluatorFindings, *, has_serious: bool, approves: bool = False
) -> tuple[Objection | None, list[Objection]]:
    """A plain rejection, if there is one, and the first few objections that say something more."""
    distinct: dict[object, _Found] = {}
    for each in (_Approving if approves else _Search)(reads_prose=not has_serious).through(evaluation):
        if not (has_serious and each.is_verdict):
            distinct.setdefault((each.objection.quoted(each.value), each.rejects, each.is_verdict), each)
    if not distinct:
        return None, []
    found = sorted(distinct.values(), key=lambda each: not each.rejects)[:_MAX_OBJECTIONS]
    if found and found[0].rejects:
        return found[0].located(), [each.located() for each in found if not each.is_verdict]
    return None, [each.located() for each in found]


def in_words(evaluation: EvaluatorFindings, data: Any) -> list[str]:
    """The objections of a reply that is not recorded by itself. `data` is its JSON."""
    approves = verdicts.approves(evaluation.__pydantic_extra__ or {})
    rejection, others = find(evaluation, has_serious=False, approves=approves)
    return [each.quoted(value_at(data, each.at)) for each in filter(None, (rejection, *others))]


def in_text(text: str) -> list[str]:
    """The objections of a reply that cannot be read: in its prose, or in what there is of its JSON."""
    text = text[:BUDGET].replace("\\n", "\n").replace('\\"', '"')  # it may lie in a tool's envelope
    lines = [*_BROKEN_REJECTION.findall(text), *(line for _, line in stance.of_prose(text))]
    return [Objection("prose").quoted(line) for line in lines]


def tags_of(finding: str) -> list[str]:
    """The rating that it opens with, such as `[P1]`, if any."""
    return _TAG.findall(finding[:40])


def contradiction(check: Check, results: Results) -> ResultReading | None:
    """What casts doubt on a check, other than its `result` and `exit_code`."""
    doubt = None
    for key, value in (check.__pydantic_extra__ or {}).items():
        if (verdict := _verdict_under(key, value, results)) == "failed":
            return ResultReading(verdict, key)
        if verdict == "unclear":
            doubt = ResultReading(verdict, key)
    return doubt


def _verdict_under(key: str, value: Any, results: Results) -> Verdict:
    if not results.afford_key(key):
        return "failed"
    if _is_verdict_key(key) and isinstance(value, bool | str) and value != "":
        return "passed" if stance.of_verdict(value) == "approves" else results.read(value)
    failed = (
        (stance.key_is("exit", key) and _is_not_zero(value))
        or (stance.key_is("ran", key) and value is False)
        or (stance.key_is("stopped", key) and value is True)
        or (stance.key_is("failures", key) and _says_something(value))
    )
    return "failed" if failed else "passed"


class _Search:
    """One walk through an evaluation. What the budget leaves unread is an objection itself."""

    def __init__(self, *, reads_prose: bool) -> None:
        self._left = BUDGET
        self._reads_prose = reads_prose
        self._scale: float | None = None

    def through(self, evaluation: EvaluatorFindings) -> Iterator[_Found]:
        if extra := evaluation.__pydantic_extra__:
            self._scale = stance.scale_in(extra)
            # Short values come first, so that a long text does not use up the budget before the verdict.
            for key in sorted(extra, key=lambda key: len(extra[key]) if isinstance(extra[key], Sized) else 0):
                yield from self._member((key,), extra[key], top=True)
        for index, risk in enumerate(evaluation.findings.residual_risk):
            said = risk if isinstance(risk, str) else {**vars(risk), **(risk.__pydantic_extra__ or {})}
            yield from self._value(("findings", "residual_risk", index), said, top=False)
        yield from self._checks(evaluation.checks)
        if self._left < 0:
            yield _Found(Objection("unread"))

    def _checks(self, checks: list[str | Check]) -> Iterator[_Found]:
        for index, check in enumerate(checks[:_MAX_MEMBERS]):
            if stance.is_placeholder(name := check if isinstance(check, str) else check.name):
                at = ("checks", index) if isinstance(check, str) else ("checks", index, "name")
                yield _Found(Objection("placeholder", at), name)
        seen: set[str] = set()
        for index, check in enumerate(checks):
            for key, value in ({} if isinstance(check, str) else check.__pydantic_extra__ or {}).items():
                if self._afford(0 if key in seen else _COST_OF_VALUE) and _is_serious(key, value):
                    yield _Found(Objection("member", ("checks", index, key)), value)
                seen.add(key)

    def _member(self, at: Path, value: Any, top: bool) -> Iterator[_Found]:
        """At the `top`, a key speaks of the whole review. Further down, a `status` may be anything's."""
        if not self._afford(_COST_OF_VALUE):
            return
        key, objection = str(at[-1]), Objection("member", at)
        firm = stance.key_is("verdict", key)
        if (firm or stance.key_is("outcome", key)) and not isinstance(value, dict):
            said = stance.of_verdict(value)
            if said == "rejects" or (said == "objects" and self._is_doubt(key, value, firm or top)):
                yield _Found(objection, value, rejects=top and said == "rejects", is_verdict=True)
        elif (firm and not any(map(_is_verdict_key, value))) or (top and self._falls_short(key, value)):
            yield _Found(objection, value, is_verdict=True)
        elif _is_serious(key, value) or _lists_trouble(key, value):
            yield _Found(objection, value)
        elif not (_is_word(value) and stance.key_is("aside", key)):
            is_whole = top and (firm or (isinstance(value, str) and not stance.key_is("remark", key)))
            yield from self._value(at, value, is_whole)

    def _falls_short(self, key: str, value: Any) -> bool:
        """An object such as `summary` speaks of the whole review too."""
        if isinstance(value, dict) and stance.key_is("whole", key):
            scale, members = stance.scale_in(value) or self._scale, islice(value.items(), _MAX_MEMBERS)
            return any(stance.speaks_against(name, member, scale) for name, member in members)
        return stance.speaks_against(key, value, self._scale)

    def _is_doubt(self, key: str, value: Any, is_of_the_whole: bool) -> bool:
        """Whether what is neither an approval nor a rejection holds anything against the work."""
        if not is_of_the_whole:
            return stance.is_bad_sign(value)
        if stance.key_is("mark", key):
            return not stance.is_good_mark(key, value, self._scale)
        return not (stance.key_is("advice", key) and stance.can_wait(value))

    def _value(self, at: Path, value: Any, top: bool) -> Iterator[_Found]:
        if isinstance(value, dict):
            for key, member in value.items():
                yield from self._member((*at, key), member, top)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                if self._afford(_COST_OF_VALUE):
                    yield from self._value((*at, index), item, top=False)
        elif isinstance(value, str) and self._left >= 0:
            half = self._left // 2
            text = value if self._afford(len(value)) else f"{value[:half]}\n{value[len(value) - half :]}"
            for said, line in stance.of_prose(text, is_ranked=not top) if self._reads_prose else ():
                rejects = top and said == "rejects"
                yield _Found(Objection("prose", at), line, rejects, is_verdict=True, text=value)

    def _afford(self, cost: int) -> bool:
        self._left -= cost
        return self._left >= 0


class _Approving(_Search):
    """Beside a verdict that approves, values count and prose does not, unless it is a second verdict."""

    def _member(self, at: Path, value: Any, top: bool) -> Iterator[_Found]:
        if not self._afford(_COST_OF_VALUE):
            return
        key, objection = str(at[-1]), Objection("member", at)
        if _is_verdict_key(key) and not isinstance(value, dict | list):
            is_verdict = len(at) == 1 and plain_key(key) in verdicts.KEYS
            said = "approves" if verdicts.is_approval(value) else stance.of_verdict(value)
            is_advice = not top and stance.key_is("advice", key)
            if not is_advice and (stance.is_bad_sign(value) or (is_verdict and said != "approves")):
                yield _Found(objection, value, rejects=top and said == "rejects", is_verdict=True)
        elif top and not stance.key_is("step", key) and self._falls_short(key, value):
            yield _Found(objection, value, is_verdict=True)
        elif _is_serious(key, value) or (
            _lists_trouble(key, value) and _says_something(_without_remarks(key, value))
        ):
            yield _Found(objection, value)
        elif not stance.key_is("aside", key):
            yield from self._value(at, value, top and stance.key_is("verdict", key))

    def _value(self, at: Path, value: Any, top: bool) -> Iterator[_Found]:
        if not isinstance(value, str):
            yield from super()._value(at, value, top)
        elif at[0] == "findings" and any(stance.is_high_level("level", tag) for tag in tags_of(value)):
            yield _Found(Objection("member", at), value)
        elif (at[0] == AROUND or len(at) == 1) and self._reads_prose and self._afford(len(value)):
            for said, line in stance.second_verdicts(value):
                if (rejects := said == "rejects") or at[0] == AROUND:
                    yield _Found(Objection("prose", at), line, rejects, is_verdict=True, text=value)


def _without_remarks(key: str, trouble: Any) -> Any:
    """Without what is rated less than serious, counts of all findings, and the reasons after a "None."."""
    if type(trouble) is int and _TOTAL.fullmatch(plain_key(key)):
        return None
    if isinstance(trouble, list):
        return [_without_remarks("", item) for item in trouble[: _MAX_MEMBERS + 1]]
    if not isinstance(trouble, dict):
        return _SENTENCE_END.split(trouble, 1)[0] if isinstance(trouble, str) else trouble
    if any(stance.key_is("severity", name) and _is_remark(rating) for name, rating in trouble.items()):
        return None
    return {name: it for name, it in trouble.items() if name != "total" and not _is_remark(name)}


def _is_remark(rating: Any) -> bool:
    return stance.severity(rating) in ("middling", "mild")


def _is_verdict_key(key: str) -> bool:
    return stance.key_is("verdict", key) or stance.key_is("outcome", key)


def _is_serious(key: str, value: Any) -> bool:
    """A severity that is not known is serious. Under a looser key, such as `level`, only a known one is."""
    if stance.key_is("severity", key):
        is_rating = value not in (None, "") and not isinstance(value, dict)
        return is_rating and stance.severity(value) not in ("middling", "mild")
    return stance.is_high_level(key, value)


def _lists_trouble(key: str, value: Any) -> bool:
    return stance.key_is("trouble", key) and not stance.key_is("settled", key) and _says_something(value)


def _says_something(value: Any) -> bool:
    if isinstance(value, dict | list):
        members = list(value.values()) if isinstance(value, dict) else value
        return len(members) > _MAX_MEMBERS or any(
            _says_something(member) if isinstance(member, str) else bool(member) for member in members
        )
    if isinstance(value, str):
        return not stance.is_nothing(value) and value.strip().lower() not in ("0", "no", "false")
    return bool(value)


def _is_word(value: Any) -> bool:
    return isinstance(value, str) and without_newer(value).isalpha()


def _is_not_zero(exit_code: Any) -> bool:
    return isinstance(exit_code, int | str) and without_newer(str(exit_code)).strip("-0").isdigit()
