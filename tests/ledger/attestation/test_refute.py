"""What an attestation holds, and what the whole log shows of one that is false."""

import json
from base64 import b64decode
from dataclasses import replace

import pytest

from evidence_ledger import generate_key
from evidence_ledger.errors import Malformed, Tampered, TooNew
from evidence_ledger.ledger.attestation import bundle, document, refute
from evidence_ledger.ledger.attestation.contents import Contents, contents, holdings
from evidence_ledger.ledger.audit.checks.audit import Audit
from evidence_ledger.ledger.audit.sign import signer_in
from evidence_ledger.ledger.audit.trust import AuditTrust
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.policy.changes import EMPTY
from support.loops import codes, complete_loop, goal, route
from support.memory import MAINTAINER, Memory, request
from support.policy import digest, made, said, start
from support.rows import entries, logged, refused
from support.shadow import scored_run


@pytest.fixture
def signer(tmp_path):
    generate_key("example.com/dev", tmp_path / "key")
    return signer_in(tmp_path / "key")


@pytest.fixture
def audited(tmp_path, signer):
    """Holds an attestation of some rows against a log."""

    def audit(log, listed, **said):
        whole = Contents("r", len(log), log[-1]["hash"], tuple(entries(listed)), {})
        (tmp_path / "r.att").write_bytes(document.signed(replace(whole, **said), signer))
        with Audit(AuditTrust()) as found:
            refute.checking(tmp_path / "r.att")(found, entries(log))
            return codes(found.conclude().shown)

    return audit


def test_an_attestation_is_of_this_log_at_a_size_that_it_has(audited, monkeypatch):
    monkeypatch.setattr(refute, "_BATCH", 2)
    log = logged(*complete_loop(), goal("s"))
    assert "claim.attestation" in audited(log, log[:4])
    for forged in ({"head": "0" * 64}, {"size": 6}):
        with pytest.raises(Tampered, match="another ledger"):
            audited(log, log[:4], **forged)
    with pytest.raises(Tampered, match="entry 1 is not the log's"):
        audited(log, logged(goal(objective="Other"), *complete_loop()[1:]))


def test_only_a_secret_may_be_withheld(audited):
    log = logged(goal(), refused(route("complete"), "loop.out_of_order"))
    with pytest.raises(Tampered, match="no secret"):
        audited(log, [log[0], log[1] | {"data": "", "salt": ""}])


def test_a_score_is_compared_without_its_words(audited):
    events = [*scored_run()[1:]]
    log = logged(*events)
    assert "claim.attestation" in audited(log, log, scores={"r": Memory(*events).gate().shadow})


def test_an_attestation_has_the_approvals_and_redactions_of_its_runs_and_no_others(ledger):
    ledger.append_many([start(), made("a"), said(), MAINTAINER.approval("a"), MAINTAINER.approval("b")])
    ledger.append(goal("s"))
    for seq, pointer in ((1, "/objective"), (6, "/objective")):
        ledger.redact(seq, pointer, reason="A secret")
    ledger.append(said(residual_risk=["Slow"]))
    ledger.redact(9, "/findings", reason="A secret")
    assert [entry.seq for entry in clerk_of(ledger).read(contents, run="r").entries] == [1, 2, 3, 4, 7, 9, 10]


def test_only_the_runs_own_sealed_tests_are_shown_when_asked_for(ledger):
    ledger.append_many([start("s"), made("a", "s"), said("s", blocking=["Leaks"]), start(), made("a")])
    ledger.append_many([*scored_run("s"), *scored_run()])
    found = clerk_of(ledger).read(contents, run="r", sealed=True)
    assert {entry.run for entry in found.entries if not entry.data} == {"s"}


def test_a_ledger_holds_the_runs_of_a_change_on_any_base_unless_it_is_empty(ledger):
    nothing = made("c", "s")
    nothing["data"]["git_change"]["id"] = EMPTY
    approval = MAINTAINER.approval("a")
    ledger.append_many([start(), made("a"), start("s"), nothing, approval])
    found = clerk_of(ledger).read(holdings, tree=digest("b"), change_id=digest("a", 64))
    assert (found.runs, [*map(json.loads, found.approvals)]) == (("r",), [approval["data"]])
    assert clerk_of(ledger).read(holdings, tree=digest("b"), change_id=EMPTY).runs == ()


def test_a_file_is_of_a_known_version_and_within_the_limit(signer, monkeypatch):
    empty = Contents("r", 0, "", (), {})
    content = document.signed(empty, signer)
    with pytest.raises(TooNew):
        document.claimed(content.replace(b"attestation 1", b"attestation 2"))
    monkeypatch.setattr(document, "MAX_BYTES", len(content))
    assert document.signed(empty, signer) == content
    with pytest.raises(Malformed):
        document.signed(replace(empty, run="rr"), signer)


@pytest.mark.parametrize(
    ("tree", "policy", "subjects"),
    [
        (digest("a"), {}, ["code", "attestation"]),
        ("v1", None, ["attestation"]),
        (None, None, ["attestation"]),
    ],
)
def test_a_bundle_claims_a_tree_and_a_policy_only_if_there_is_one(signer, tree, policy, subjects):
    envelope = json.loads(bundle.bundle(b"", tree, request(policy).policy, signer))
    statement = json.loads(b64decode(envelope.get("dsseEnvelope", envelope)["payload"]))
    predicate, count = statement["predicate"], int(policy is not None)
    assert [subject["name"] for subject in statement["subject"]] == subjects
    assert predicate["properties"].count("EVIDENCE_LEDGER_POLICY_MET") == count
    assert len(predicate["verifier"]["policies"]) == count
