"""Which executions are refused, on synthetic events."""

from support.memory import Memory, moment
from support.shadow import TESTS, execution, results, roles, seal


def test_one_result_of_no_suite_refuses_an_execution_of_several():
    memory = Memory(seal(), seal(suite="more", tests=["test_e"]))
    assert memory.refuses(execution(sealed=results(names=[*TESTS, "test_e"]))) == []
    assert memory.refuses(execution(sealed=results(names=[*TESTS, "test_z"]))) == ["shadow.unknown_suite"]


def test_a_result_of_a_suite_that_was_never_sealed_is_refused():
    assert Memory(seal()).refuses(execution(sealed=results(suite="other"))) == ["shadow.unknown_suite"]


def test_only_seals_executions_and_cycles_bind_the_time_of_what_follows():
    memory = Memory(roles() | {"occurred_at": moment(9)}, seal(at=moment(5)), seal(suite="x", at=moment(2)))
    refused = [memory.refuses(execution(sealed=[], at=moment(second))) for second in (4, 5)]
    assert refused == [["time.out_of_order"], []]
