"""An event's words are read once, on its way in, and the reading is stored with it."""

import json

import pytest

from evidence_ledger import Malformed, Refused, TamperedEntry, replay_export
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.wording import reader, results, stance
from support import forger
from support.loops import codes, complete_loop, findings, goal, output, route

FAILING = [{"name": "tests", "result": "3 failed on the host SECRET"}]
OBJECTING = findings() | {
    "data": findings(blocking=["None"])["data"] | {"notes": "Fine.\nDo not merge. SECRET", "resolved": ["F9"]}
}


def stored_reading(ledger):
    return json.loads(list(ledger.log())[-1].data)["_resolved"]["reading"]


def test_a_reading_points_to_the_text_and_holds_none_of_it(ledger):
    ledger.append_many([goal(), output(checks=FAILING)])
    assert stored_reading(ledger) == {"results": [{"verdict": "failed"}]}

    ledger.append(OBJECTING)
    assert stored_reading(ledger) == {
        "results": [{"verdict": "passed"}],
        "empty": ["blocking"],
        "objections": [{"kind": "prose", "at": ["notes"], "span": [6, 26]}],
        "resolves": [0],
    }
    assert ledger.status().loop.all_findings[0].summary == "it says 'Do not merge. SECRET'"


def test_a_client_cannot_send_a_reading(ledger):
    ledger.append(goal())
    with pytest.raises(Malformed, match="only the ledger writes"):
        ledger.append(output(checks=FAILING, _resolved={"reading": {"results": [{"verdict": "passed"}]}}))


def test_no_word_is_read_under_the_write_lock_or_by_a_rebuild(ledger, monkeypatch):
    early = OBJECTING | {"run": "nowhere"}
    sent = [goal(), early, output(checks=FAILING), OBJECTING, route("complete")]
    clerk = clerk_of(ledger)
    drafts = list(map(clerk.draft, sent))
    for module, name in (
        (reader, "of_checks"),
        (reader, "of_route"),
        (results, "_read"),
        (stance, "spoken"),
    ):
        monkeypatch.delattr(module, name)

    answers = clerk.backend.append_each(drafts)

    assert [isinstance(answer, Refused) for answer in answers] == [False, True, False, False, True]
    assert codes(ledger.status("r", as_of=4).loop.reasons) == ["loop.failed_check"]


@pytest.fixture
def export_with(ledger, tmp_path):
    """A complete loop whose output's data the operator has changed, with every hash made right."""

    def export(**members):
        ledger.append_many(complete_loop())
        rows = forger.read(tmp_path / "evidence.db")
        forger.edit(rows[1], **members)
        return forger.as_export(tmp_path / "export.jsonl", forger.rechained(rows))

    return export


def test_replay_reads_again_and_reports_a_difference(export_with):
    (warning,) = replay_export(export_with(checks=FAILING)).warnings
    assert (warning.code, warning.message[:28]) == (
        "replay.settled_differently",
        "entry 2: this release reads ",
    )


@pytest.mark.parametrize(
    "resolved",
    [
        pytest.param({"clock": "2020-01-01T00:00:00.000000Z"}, id="no reading"),
        pytest.param({"reading": {}}, id="too few results"),
        pytest.param({"reading": {"results": [{"verdict": "fine"}]}}, id="an unknown verdict"),
        pytest.param({"reading": {"results": [{"verdict": "passed"}], "more": 1}}, id="an unknown key"),
        pytest.param({"reading": "passed"}, id="no object"),
    ],
)
def test_a_reading_that_the_ledger_never_writes_is_tampering(export_with, resolved):
    with pytest.raises(TamperedEntry) as found:
        replay_export(export_with(_resolved=resolved))
    assert found.value.seq == 2
