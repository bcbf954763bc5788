import pytest

from evidence_ledger import Malformed
from evidence_ledger.ledger.write.draft import prepare
from support import loops


@pytest.mark.parametrize(
    ("event", "problem"),
    [
        (loops.goal() | {"actor": ""}, "actor: must not be blank or hold control characters"),
        (loops.goal() | {"actor": 5}, "actor: should be an object, not 5"),
        (loops.goal() | {"actor": {"id": 5}}, "actor.id: should be a valid string, not 5"),
        (loops.output(checks=[True]), "data.checks[0]: should be an object, not True"),
        (loops.output(checks=[{"name": "t"}]), "data.checks[0].result: is required; add it"),
        (
            loops.output(checks=[{"name": "t", "result": 1}]),
            "data.checks[0].result: should be a valid string, not 1",
        ),
    ],
)
def test_a_value_with_two_forms_is_faulted_only_in_the_form_that_it_has(event, problem):
    with pytest.raises(Malformed) as malformed:
        prepare(event, "main")
    assert str(malformed.value) == problem
