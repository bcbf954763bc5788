"""Synthetic loop events of about 600 bytes: runs of three rounds, the last of which completes."""

import time
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

Event = dict[str, Any]
GENERATOR = {"id": "generator-1", "model": "claude-opus-5"}
EVALUATOR = {"id": "evaluator-1", "model": "gpt-5"}
_SUMMARY = (
    "Reworked the session refresh so that an expired token is renewed once, under a lock, and added a "
    "regression test for two requests that race. The retry helper backs off and stops after three tries."
)
_FINDING = "The refresh still runs twice when both requests arrive inside the lock's timeout; see test_race."
_RISK = "Clock skew between the two hosts is untested, and the back-off constants come from one trace."
_NOTE = (
    "The evaluator's findings were read against the objective and the diff of this round. The checks of both "
    "sides agree, and nothing outside the authentication package was touched, so the route below follows. "
    "The remaining risk is recorded with the findings and goes to the owners of the deployment."
)


def events(total: int, prefix: str = "run") -> Iterator[Event]:
    """Each has an id that sorts by time, as an orchestrator would give it."""
    stream = (event for number in count() for event in run(f"{prefix}-{number:07}"))
    for event in islice(stream, total):
        yield {**event, "id": f"{time.time_ns():016x}-{prefix}"}


def run(name: str, rounds: int = 3, *, completes: bool = True) -> Iterator[Event]:
    objective = f"Renew expired sessions without logging users out, in {name}. {_NOTE}"
    yield {"type": "goal.created", "run": name, "data": {"objective": objective, "labels": {"team": "auth"}}}
    for number in range(1, rounds + 1):
        yield from one_round(name, number, last=completes and number == rounds)


def one_round(name: str, number: int, *, last: bool) -> Iterator[Event]:
    output = {
        "summary": f"Round {number}. {_SUMMARY}",
        "artifacts": ["src/auth/session.py", "src/auth/retry.py", "tests/auth/test_session.py"],
        "checks": [
            {"name": "pytest tests/auth", "result": f"{40 + number % 9} passed, 0 failed"},
            {"name": "ruff check src", "result": "pass"},
        ],
        "uncertainties": ["The lock's timeout is a guess."],
    }
    yield {"type": "generator.output", "run": name, "actor": GENERATOR, "data": output}
    findings = {
        "blocking": [] if last else [{"summary": _FINDING, "path": "src/auth/session.py", "line": 88}],
        "important": [],
        "missing_evidence": [],
        "residual_risk": [{"summary": _RISK}],
    }
    checks = [
        {"name": "pytest tests/auth --count 50", "result": "pass"},
        {"name": "read the diff against the objective", "result": "ok"},
    ]
    evaluation = {"findings": findings, "checks": checks}
    yield {"type": "evaluator.findings", "run": name, "actor": EVALUATOR, "data": evaluation}
    route = {
        "route": "complete" if last else "continue",
        "acceptance": ["An expired session is renewed once", "No request is logged out"] if last else [],
        "note": _NOTE,
    }
    yield {"type": "route.selected", "run": name, "data": route}
