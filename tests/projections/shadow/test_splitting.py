"""An execution that is too large for one event comes in parts, and counts as one."""

import json

import pytest

from evidence_ledger import Refused
from evidence_ledger.projections.shadow import splitting
from support.memory import Memory
from support.scores import score_after
from support.shadow import TESTS, execution, results, roles, seal, verdict


def part(number, of, **data):
    return execution(sealed=results(names=[TESTS[number - 1]]), part={"number": number, "of": of}, **data)


@pytest.mark.parametrize(
    ("before", "attempt", "is_in_order"),
    [
        pytest.param([], part(2, 3), False, id="no start at the second part"),
        pytest.param([part(1, 3)], part(1, 3), True, id="the first part starts again"),
        pytest.param([part(1, 3)], part(2, 2), True, id="the last part may be announced early"),
        pytest.param([part(1, 3)], part(3, 3), False, id="a part is left out"),
        pytest.param([part(1, 3), part(2, 3)], part(3, 2), False, id="a part beyond the announced last"),
        pytest.param([part(1, 2), part(2, 2)], part(2, 2), False, id="a part after the last"),
    ],
)
def test_the_parts_of_an_execution_come_in_order(before, attempt, is_in_order):
    expected = [] if is_in_order else ["shadow.part_out_of_order"]
    assert Memory(roles(), seal(), *before).refuses(attempt) == expected


def test_an_execution_counts_only_with_its_last_part_and_then_with_all():
    parts = [part(number, 4) for number in range(1, 5)]
    assert score_after(roles(), seal(), *parts[:3]).shadow_score is None
    whole = score_after(roles(), seal(), *parts)
    assert (whole.tests, whole.failed, whole.advisory) == (4, 0, False)


def test_a_report_too_large_for_one_event_is_one_execution(shell, ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "PART_BYTES", 100)
    verdict(ledger, roles(), seal())
    (tmp_path / "report.json").write_text(json.dumps({"tests": results(1)}))
    for _ in ("first try", "retry"):
        found = shell("shadow", "record", "report.json", "--open", "report.json", "--id", "x", "--json").json
        assert (found["shadow"]["shadow_score"], found["shadow"]["initial_shadow_score"]) == (25, 25)
    assert len(list(ledger.log())) == 2 + 6
    assert ledger.shadow_report()["open_tests"]["total"] == 4
    shell("import", "report.json", "--run", "imported")
    assert ledger.status("imported").shadow.shadow_score == 25
    ledger.replay()


def test_a_part_cannot_be_slipped_into_another_execution(ledger):
    found = verdict(
        ledger,
        roles(),
        seal(),
        execution(part={"number": 1, "of": 2}),
        execution(sealed=results(0, TESTS[:1])),
    )
    assert found.shadow_score == 75
    with pytest.raises(Refused, match="part_out_of_order"):
        ledger.append(execution(part={"number": 2, "of": 2}))
