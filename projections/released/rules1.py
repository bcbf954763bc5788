"""How rules 1 read an event: by fewer words, with no limit on the text, and with no look at prose."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec.structs import replace

from ...formats.keys import plain_key
from ..wording import reader
from ..wording.letters import SIGNS
from ..wording.patterns import Vocabulary
from ..wording.reading import Objection, Path, Reading, ResultReading, Verdict
from ..wording.result_words import CORE
from ..wording.results import Results, last_part

if TYPE_CHECKING:
    from ..loops.events import Check, EvaluatorFindings, GeneratorOutput, RouteSelected

_EXIT_CODES = {"exitcode", "exitstatus", "returncode", "rc"}
_APPROVALS = {"passed", "pass", "ok", "success", "approved", "accepted"}
_VERDICTS = {"verdict", "decision", "recommendation", "route", "status", "result"}
_REJECTIONS = {
    *("reject", "rejected", "fail", "failed", "block", "blocked", "continue", "incomplete"),
    *("requestchanges", "changesrequested", "needschanges", "needswork", "revise"),
}
_LISTS = {"critical", "blockers", "issues", "problems", "bugs", "defects", "major"}
_GRAVE = {"blocking", "blocker", "important", "critical"}


class Rules1Results(Results):
    vocabulary: ClassVar = Vocabulary(CORE, lambda text: unicodedata.normalize("NFKC", text.translate(SIGNS)))

    def __init__(self, _: object = ()) -> None:
        super().__init__()

    @property
    def spent(self) -> bool:
        return False

    def read_bare(self, check: str) -> Verdict:
        return "failed" if self._text(check) == "failed" else self._text(last_part(check))


def of_output(output: GeneratorOutput) -> Reading:
    checks = reader.of_checks(output.checks, Rules1Results, _contradiction)
    return replace(checks, declares_done=reader.declares_done(output))


def of_evaluation(evaluation: EvaluatorFindings) -> Reading:
    found = evaluation.findings
    places = () if found.blocking or found.important or found.missing_evidence else _objecting(evaluation)
    checks = reader.of_checks(evaluation.checks, Rules1Results, _contradiction)
    return replace(checks, objections=tuple(Objection("member", at) for at in places), only_warns=True)


def of_route(route: RouteSelected) -> Reading:
    return reader.of_route(route, Rules1Results)


def _contradiction(check: Check, _: Results) -> ResultReading | None:
    for key, value in (check.__pydantic_extra__ or {}).items():
        name = plain_key(key)
        if (name in _EXIT_CODES and type(value) is int and value) or (name in _APPROVALS and value is False):
            return ResultReading("failed", key)
    return None


def _objecting(evaluation: EvaluatorFindings) -> Iterator[Path]:
    for key, value in (evaluation.__pydantic_extra__ or {}).items():
        name = plain_key(key).removesuffix("issues").removesuffix("findings") or "issues"
        if (
            (name in _APPROVALS and value is False)
            or (name in _VERDICTS and _word(value) in _REJECTIONS)
            or ((name in _LISTS or name in _GRAVE) and isinstance(value, list) and value)
        ):
            yield (key,)
    for index, risk in enumerate(evaluation.findings.residual_risk):
        if not isinstance(risk, str) and _word((risk.__pydantic_extra__ or {}).get("severity")) in _GRAVE:
            yield "findings", "residual_risk", index, "severity"


def _word(value: Any) -> str:
    return plain_key(value) if isinstance(value, str) and len(value) < 40 else ""
