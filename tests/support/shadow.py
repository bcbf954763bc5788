"""Synthetic sealed-test events that are valid, and earn Level 4, unless a test changes them."""

from support.loops import event

CLAUDE, GPT, GEMINI = "claude-opus-5", "gpt-5.1", "gemini-3-pro"
TESTS = ["test_a", "test_b", "test_c", "test_d"]


def _data(**members):
    """A member that is None is left out."""
    return {name: value for name, value in members.items() if value is not None}


def seal_hash(run="r", suite="main"):
    return f"sha256:{run}-{suite}"


def roles(run="r", *, implementer=CLAUDE, seal_authors=(GPT,), specifier="human", **data):
    data = _data(implementer=implementer, seal_authors=list(seal_authors), specifier=specifier, **data)
    return event("roles.declared", data, run)


def seal(run="r", *, suite="main", tests=TESTS, at=None, **data):
    data = _data(**{"suite": suite, "hash": seal_hash(run, suite), "tests": tests, **data})
    return event("suite.sealed", data, run, occurred_at=at)


def results(failed=0, names=TESTS, **more):
    """The first `failed` of the tests fail."""
    failure = {"status": "failed", "message": "wrong total", "expected": "42", "actual": "41"}
    return [
        {"name": name, **(failure if index < failed else {"status": "passed"}), **more}
        for index, name in enumerate(names)
    ]


def execution(run="r", *, failed=0, id=None, at=None, **data):
    usual = {"sealed": results(failed), "hashes": {"main": seal_hash(run)}, "workspace_isolation": "strict"}
    return event("tests.executed", _data(**{**usual, **data}), run, id=id, occurred_at=at)


def hardening(run="r", *, id=None, at=None, **data):
    return event("hardening.started", data, run, id=id, occurred_at=at)


def flag(event_type="seal.broken", run="r", **data):
    return event(event_type, data, run)


def ambiguity(run="r", *, criteria=("c1", "c2"), assertions=()):
    """Each assertion is (suite, criterion, behaviour, expects)."""
    rows = [dict(zip(("suite", "criterion", "behaviour", "expects"), row, strict=True)) for row in assertions]
    return event("ambiguity.assessed", {"criteria": list(criteria), "assertions": rows}, run)


def scored_run(run="r", *, failed=0, revision=None, **declared):
    """An authoritative score of 25 points for each failure."""
    return [roles(run, **declared), seal(run), execution(run, failed=failed, revision=revision)]


def advisory_run(run="r", *, failed=0):
    """One family on both sides."""
    return scored_run(run, failed=failed, seal_authors=["claude-sonnet-5"], on_violation="advisory")


def shadow_report(claims=None, **root):
    """A true report at Level 4: one failure in ten."""
    true = {
        "shadow_score": 10.0,
        "level": "minor",
        "conformance_level": 4,
        "independence": "strong",
        "implementer_family": "anthropic",
        "seal_author_families": ["openai"],
        "workspace_isolation": "strict",
    }
    return {
        "shadow_score_spec_version": "2.0.0",
        "report": _data(**{**true, **(claims or {})}),
        "sealed_tests": {"total": 10, "passed": 9, "failed": 1},
        "failures": [{"test_name": "test_a", "message": "wrong total"}],
        **root,
    }


def junit(*cases, suite='name="pytest"'):
    """A JUnit report of `<testcase>` elements."""
    body = f"<testsuites><testsuite {suite}>{''.join(cases)}</testsuite></testsuites>"
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}'


def case(name, body="", owner="tests.test_calc", more=""):
    return f'<testcase classname="{owner}" name="{name}" {more}>{body}</testcase>\n'


def verdict(ledger, *events, run="r"):
    """The run's shadow status once the events are appended."""
    for appended in events:
        ledger.append(appended)
    return ledger.status(run).shadow
