"""A signer's synthetic attestations, which the ledger could or could not have written."""

from dataclasses import replace

import pytest

from evidence_ledger.errors import Malformed, Reason, Tampered, TooNew
from evidence_ledger.ledger.attestation import approvals
from evidence_ledger.ledger.attestation.contents import Contents, is_private
from evidence_ledger.ledger.attestation.replay import replayed
from evidence_ledger.ledger.entry import header, leaf_hash
from evidence_ledger.projections import engine
from evidence_ledger.projections.log.redactions import redacted
from support import forger, plans
from support.loops import codes, complete_loop, goal, output
from support.memory import MAINTAINER, Memory
from support.rows import entries, logged, redact, refused
from support.shadow import scored_run, seal


def contents(rows, **said):
    whole = Contents("r", rows[-1]["seq"], rows[-1]["hash"], tuple(entries(rows)), {})
    return replace(whole, **said)


def rehashed(row, **columns):
    row.update(columns)
    row["hash"] = leaf_hash(header(entries([row])[0]))


@pytest.mark.parametrize(
    ("at", "columns", "error", "said"),
    [
        (3, {"rules": engine.RULES + 1}, TooNew, "entry 4"),
        (3, {"v": 2}, TooNew, "entry 4"),
        (3, {"v": 0}, Tampered, "does not match"),
        (0, {"rules": 0}, Tampered, "does not match"),
        (0, {"seq": 0}, Tampered, "does not fit"),
        (0, {"seq": 5}, Tampered, "does not fit"),
        (3, {"rules": 1}, Tampered, "out of place"),
        (3, {"prev": "0" * 64}, Tampered, "does not follow"),
        (3, {"seq": 9}, Tampered, "does not follow"),
        (3, {"type": "x"}, Tampered, "no event has"),
    ],
)
def test_well_hashed_entries_have_to_fit_each_other(at, columns, error, said):
    rows = logged(*complete_loop())
    rehashed(rows[at], **columns)
    with pytest.raises(error, match=said):
        replayed(contents(rows), "signer")


def test_entries_have_to_fit_the_head_and_come_once():
    rows = logged(*complete_loop(), rules=1)
    assert len(replayed(contents(rows), "signer").runs["r"]) == 4
    for forged in (contents(rows, head="0" * 64), contents(rows, size=9), contents([rows[0], *rows])):
        with pytest.raises(Tampered, match=r"does not fit|out of place"):
            replayed(forged, "signer")


def test_plans_and_refusals_are_not_decided_again_since_they_rest_on_other_runs():
    rows = logged(goal(), plans.observed(), refused(output(), "loop.closed"))
    assert len(replayed(contents(rows), "signer").runs["r"]) == 3


def test_a_withheld_entry_excuses_no_other_and_a_shown_one_has_to_match():
    rows = logged(refused(seal(), "shadow.already_sealed"), goal())
    forger.edit(rows[0], reasons=[])
    with pytest.raises(Tampered, match="entry 1 has data"):
        replayed(contents(rows), "signer")
    rows[0].update(data="", salt="")
    forger.edit(rows[1], objective="Other")
    with pytest.raises(Tampered, match="entry 2 has data"):
        replayed(contents(rows), "signer")


def test_only_a_sound_record_accounts_for_changed_data():
    rows = redact(logged(*complete_loop()), 1, objective="[redacted]")
    evidence = replayed(contents(rows), "signer")
    assert (evidence.redacted, 1 in redacted(evidence.view)) == ({1: "r"}, True)
    forger.edit(rows[0], objective="Other")
    forger.edit(rows[4], data_hash=forger.salted(rows[0]))
    with pytest.raises(Tampered, match="entry 1 has data"):
        replayed(contents(rows), "signer")


def test_no_redaction_accounts_for_a_changed_plan():
    rows = redact(logged(plans.frozen()), 1, work_unit_id="[redacted]")
    with pytest.raises(Tampered, match="entry 1 has data"):
        replayed(contents(rows), "signer")


def test_of_a_score_that_can_be_worked_out_the_signer_adds_only_warnings():
    events = [*scored_run(failed=1), seal(suite="more", tests=None), goal("s")]
    true = Memory(*events).gate().shadow
    word = replace(true, failed=0, warnings=(*true.warnings, Reason("shadow.seal_reused", "Elsewhere.")))
    scores = replayed(contents(logged(*events), scores={"r": word, "s": word}), "signer").scores
    assert (list(scores), scores["r"].failed, codes(scores["r"].warnings)) == (["r"], 1, codes(word.warnings))


@pytest.mark.parametrize(
    ("attempt", "private_if_sealed_is"), [(output(), []), (seal(), [False]), (plans.frozen(), [False, True])]
)
def test_a_refusal_is_as_private_as_what_it_refused(attempt, private_if_sealed_is):
    (entry,) = entries(logged(refused(attempt, "x")))
    assert [sealed for sealed in (False, True) if is_private(entry, sealed)] == private_if_sealed_is


def test_approvals_travel_in_a_bounded_number_and_each_has_to_hold():
    data = MAINTAINER.approval("a")["data"]
    line = forger.compact(data)
    most = approvals.written([line] * (approvals.MAX_APPROVALS + 1))
    assert len(approvals.opened(most)) == approvals.MAX_APPROVALS
    for content in (most + line.encode(), approvals.written([line, forger.compact(data | {"reason": "x"})])):
        with pytest.raises(Malformed):
            approvals.opened(content)
