import io

import pytest

from evidence_ledger.observers.checks import observe
from evidence_ledger.observers.checks.base import BaseRunner
from evidence_ledger.observers.git import changes
from evidence_ledger.projections.loops.checks.comparison import failure
from support.git import repository  # noqa: F401


@pytest.fixture
def judged(repository, monkeypatch):  # noqa: F811
    """Runs a check on the files and on `HEAD`. Gives why it failed, if it did, and the tests that shifted."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

    def judge(check):
        root, out = repository.root, io.BytesIO()
        change = changes.change(root, repository.git("rev-parse", "HEAD"))
        base = BaseRunner(root, change, 120, out).results({"tests": check})["tests"]
        now = observe.run(root, check, (out, out), base=base)
        print(judge.__dict__.setdefault("output", out.getvalue().decode()), now.results, base)
        tests = judge.tests = observe.compared(check, now.results, base, change, is_set_up=False)
        shifts = {shift: " ".join(each.names) for shift, each in tests.shifts.items()} if tests else None
        return failure(now.ran.exit_code, tests), shifts

    return judge
