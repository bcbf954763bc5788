"""Synthetic loop events that are valid unless a test changes them."""

import pytest

from evidence_ledger import Refused

PASSING = [{"name": "pytest", "result": "pass"}]


def event(event_type, data, run="r", **envelope):
    return {"type": event_type, "run": run, "data": data, **{k: v for k, v in envelope.items() if v}}


def goal(run="r", *, id=None, at=None, **data):
    return event("goal.created", {"objective": "Fix the login", **data}, run, id=id, occurred_at=at)


def output(run="r", *, actor="gen", id=None, at=None, **data):
    data = {"summary": "Fixed it", "artifacts": ["login.py"], "checks": PASSING, **data}
    return event("generator.output", data, run, actor=actor, id=id, occurred_at=at)


def findings(run="r", *, actor="eval", id=None, at=None, checks=PASSING, **lists):
    data = {"findings": lists, "checks": checks}
    return event("evaluator.findings", data, run, actor=actor, id=id, occurred_at=at)


def route(choice, run="r", *, id=None, at=None, **data):
    acceptance = {"acceptance": ["Users can log in"]} if choice == "complete" else {}
    return event("route.selected", {"route": choice, **acceptance, **data}, run, id=id, occurred_at=at)


def complete_loop(run="r"):
    return [goal(run), output(run), findings(run), route("complete", run)]


def codes(reasons):
    return [reason.code for reason in reasons]


def refusal(ledger, attempt):
    """The codes that `attempt` is refused with."""
    with pytest.raises(Refused) as refused:
        ledger.append(attempt)
    return codes(refused.value.reasons)
