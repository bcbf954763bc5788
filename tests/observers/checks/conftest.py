import io

import pytest

from evidence_ledger.observers.checks import observe, saved_results
from evidence_ledger.observers.git import changes
from evidence_ledger.projections.loops.checks.comparison import failure
from support.git import repository  # noqa: F401


@pytest.fixture
def judged(repository, monkeypatch, tmp_path_factory):  # noqa: F811
    """Runs a check on the files and on `HEAD`. Gives why it failed, if it did, and the tests that shifted."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("evidence_ledger.observers.home.STATE", str(tmp_path_factory.mktemp("state")))

    def judge(check, *, afresh=True, run="r"):
        root, out = repository.root, io.BytesIO()
        change = changes.change(root, repository.git("rev-parse", "HEAD"))
        now, base = saved_results.run_with_base(
            root, change, "tests", check, (out, out), None, afresh=afresh, run=run
        )
        print(judge.__dict__.setdefault("output", out.getvalue().decode()), now.results, base)
        tests = judge.tests = observe.compared(check, now.results, base, change, is_set_up=False)
        shifts = {shift: " ".join(each.names) for shift, each in tests.shifts.items()} if tests else None
        return failure(now.ran.exit_code, tests), shifts

    return judge
