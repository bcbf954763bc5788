"""A SARIF 2.1.0 log as a review: each result is a finding, and each tool's run is a check."""

from typing import Any, Literal

from pydantic import Field

from ...formats.reply import Json
from ...schemas.base import Open, validate

_Level = Literal["error", "warning", "note", "none"]
_LISTS = {"error": "blocking", "warning": "important", "note": "residual_risk", "none": "residual_risk"}


class _Configuration(Open):
    level: _Level = "warning"


class _Rule(Open):
    id: str
    default: _Configuration = Field(default_factory=_Configuration, alias="defaultConfiguration")


class _Driver(Open):
    name: str
    rules: list[_Rule] = Field(default_factory=list)


class _Tool(Open):
    driver: _Driver


class _Message(Open):
    text: str = ""


class _Result(Open):
    message: _Message
    rule: str | None = Field(None, alias="ruleId")
    kind: Literal["fail", "pass", "open", "review", "informational", "notApplicable"] = "fail"
    level: _Level | None = None


class _Invocation(Open):
    successful: bool = Field(alias="executionSuccessful")


class _Run(Open):
    tool: _Tool
    results: list[_Result]
    """Absent or null where the tool did not get as far as looking, which is no review."""
    invocations: list[_Invocation] = Field(default_factory=list)


class _Log(Open):
    runs: list[_Run] = Field(min_length=1)


def is_log(value: Json) -> bool:
    return "runs" in value and "findings" not in value and str(value.get("version")).startswith("2.")


def as_review(log: Json) -> Json:
    """The tool's description of itself and of its rules is left out."""
    findings: dict[str, list[Any]] = {}
    checks = []
    for run, given in zip(validate(_Log, log).runs, log["runs"], strict=True):
        levels = {rule.id: rule.default.level for rule in run.tool.driver.rules}
        for result, said in zip(run.results, given["results"], strict=True):
            if result.kind not in ("pass", "notApplicable") or result.level not in (None, "none"):
                summary = result.message.text or f"A result of the rule {result.rule}"
                findings.setdefault(_list_for(result, levels), []).append({**said, "summary": summary})
        finished = all(invocation.successful for invocation in run.invocations)
        checks.append({"name": run.tool.driver.name, "result": "pass" if finished else "fail"})
    rest = {key: value for key, value in log.items() if key not in ("runs", "version", "$schema")}
    return {**rest, "findings": findings, "checks": checks}


def _list_for(result: _Result, levels: dict[str, _Level]) -> str:
    if result.kind in ("open", "review"):  # the tool could not decide
        return "missing_evidence"
    default = levels.get(result.rule or "", "warning") if result.kind == "fail" else "none"
    return _LISTS[result.level or default]
