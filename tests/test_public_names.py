"""What programs may rely on."""

import inspect
import subprocess
import sys
import typing

import pytest

import evidence_ledger
from evidence_ledger import GoalCreated, Ledger, LedgerError
from support.loops import complete_loop, goal


def test_every_public_name_loads_and_no_other():
    loaded = {name: getattr(evidence_ledger, name).__name__ for name in evidence_ledger.__all__}

    assert list(loaded) == list(loaded.values())
    assert dir(evidence_ledger) == sorted(loaded)
    with pytest.raises(AttributeError):
        _ = evidence_ledger.Draft


def test_every_public_function_has_hints_that_resolve_and_a_result_that_can_be_imported():
    public = [getattr(evidence_ledger, name) for name in evidence_ledger.__all__]
    methods = [member for name, member in inspect.getmembers(Ledger, callable) if not name.startswith("_")]

    def ours(hint):
        own = [hint] if getattr(hint, "__module__", "").startswith("evidence_ledger") else []
        return own + [found for part in typing.get_args(hint) for found in ours(part)]

    hints = [typing.get_type_hints(function) for function in (*methods, *filter(inspect.isfunction, public))]
    results = {kind for hint in hints for kind in ours(hint["return"])}
    assert len(results) > 15
    assert results - set(public) == set()


def test_all_errors_share_one_base():
    public = [getattr(evidence_ledger, name) for name in evidence_ledger.__all__]
    errors = [kind for kind in public if isinstance(kind, type) and issubclass(kind, Exception)]

    assert len(errors) > 5
    assert all(issubclass(kind, LedgerError) for kind in errors)


def test_a_model_is_the_same_content_as_its_dict(ledger):
    first = ledger.append(goal(id="g"))
    assert ledger.append(goal(id="g") | {"data": GoalCreated(**goal()["data"])}) == first


def test_a_gate_that_failed_is_false(ledger):
    ledger.append_many([goal("open"), *complete_loop("done")])
    assert (bool(ledger.gate("open")), bool(ledger.gate("done"))) == (False, True)


@pytest.mark.parametrize(
    ("command", "allowed"), [("gate", set()), ("status", set()), ("loop start Another", {"pydantic"})]
)
def test_everyday_commands_load_nothing_heavy(ledger, tmp_path, command, allowed):
    ledger.append_many(complete_loop())
    program = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
    program += "from evidence_ledger.cli.main import main; main()"

    done = subprocess.run(
        [sys.executable, "-c", program, *command.split()], cwd=tmp_path, capture_output=True
    )

    heavy = {"pydantic", "rich", "sqlite_utils", "cryptography", "httpx", "psycopg", "jinja2"}
    assert (done.returncode, heavy & set(done.stderr.decode().split())) == (0, allowed)
