"""What the gate makes of a remote on which anyone can put, or overwrite, anything."""

import os
import sqlite3
from contextlib import closing

import pytest

from evidence_ledger.ledger.attestation import document
from evidence_ledger.ledger.audit.sign import signer_in
from evidence_ledger.ledger.stores.sqlite.session import SqliteSession
from evidence_ledger.observers.git import changes
from evidence_ledger.observers.git.remotes import Remote
from evidence_ledger.observers.merge import published
from support.service import serving
from support.shadow import scored_run
from support.team import LINES

pytestmark = pytest.mark.slow


@pytest.fixture
def dev(team):
    """The first developer, on a branch with one commit."""
    team.first.branch("work", app=f"{LINES}new\n")
    return team.first


def notes(done):
    return [note["code"] for note in done.json["notes"]]


def test_push_adds_refs_once_and_touches_nothing_else(team, dev):
    assert "exempt" in team.ci("main")("push").out
    assert dev("push", "--json", code=1).codes == ["gate.no_evidence"]
    assert "no remote 'elsewhere'" in dev("push", "elsewhere", code=2).err
    dev.review("work")
    (dev.root / ".git/hooks").mkdir()
    dev.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n").chmod(0o755)
    before = dev.git("for-each-ref"), team.remote.git("branch", "-v")
    assert len(dev("push", "--key", dev.key_file, "--json").json["refs"]) == 1
    assert (dev.git("for-each-ref"), team.remote.git("branch", "-v")) == before
    with dev.ledger as ledger:
        ledger.append({"type": "goal.created", "run": "unrelated", "data": {"objective": "Other work"}})
    assert "already has 1 run" in dev("push", "--key", dev.key_file).out
    assert len(team.refs()) == 1

    dev.write("app.txt", "not committed\n")
    assert dev.gate(code=1).codes == ["gate.uncommitted"]


def test_junk_is_never_fetched_and_a_bad_file_spoils_nothing_else(team, dev, monkeypatch):
    dev.review("work")
    dev.push()
    ((ref, commit),) = team.refs().items()
    stem, signature = ref.rsplit("-", 1)
    remote = Remote(dev.root, "origin")
    junk = remote.commit(b"junk")
    names = [f"{stem[:-25]}{n:016x}-{key}-{signature}" for n in range(150) for key in (stem[-8:], "0" * 8)]
    remote.push(dict.fromkeys([*names, "refs/evidence/x"], junk))
    monkeypatch.setattr(document, "MAX_BYTES", 2**20)
    whole = team.remote.git("show", f"{commit}:evidence").encode() + b"\n"
    lines = whole.splitlines(keepends=True)
    bad = [whole.replace(b"Wrote it", b"Wrote It"), b"".join(lines[:3] + lines[4:]), b"\xff"]
    for content in (*bad, os.urandom(2**21), bytes(2**21)):
        dev.file(content)
    dev.branch("other", other="another change\n")
    unrelated = dev.file(b"never wanted")
    fetched, read = [], Remote.read
    monkeypatch.setattr(Remote, "read", lambda *given: fetched.extend(given[1]) or read(*given))

    ci = team.ci("work")
    done = ci.gate("--strict")
    assert notes(done) == ["gate.unlisted_signer", *["gate.evidence_unreadable"] * 6]
    assert done.out.count("larger than the limit") == 2
    assert commit in fetched
    assert {junk, unrelated}.isdisjoint(fetched)

    team.remote.git("update-ref", ref, junk)  # what is left has an entry changed, or one left out
    assert ci.gate(code=1).codes[0] == "gate.no_evidence"
    monkeypatch.setattr(published, "MAX_PER_SIGNER", 4)
    assert "past the limit of 4" in ci.gate(code=2).out


def test_evidence_that_might_object_and_cannot_be_read_stops_the_gate(team, dev):
    dev.review("work")
    dev.push()
    dev.file(signer_in(dev.key_file).sign("evidence-ledger attestation 2\n{}\n").encode())
    assert "Upgrade" in dev.gate(code=2).out
    team.remote.root.rename(team.folder / "gone")
    assert dev.gate(code=4).codes == ["ledger.unavailable"]


def test_a_pass_hides_no_finding_of_another_developer_until_it_is_settled(team, dev):
    dev.review("work", blocking=["It leaks a token"])
    dev.push()
    second = team.developer("second")
    second.git("switch", "-q", "work")
    second.review("work")
    second.push()
    done = second.gate(code=1)
    assert done.codes == ["loop.tree_contested"]
    assert "It leaks a token" in done.out
    assert [check for check in done.json["checks"] if check["required"]] == []  # nothing was run

    dev.review("settles", resolved=["work/F1"])
    dev.push()
    assert [each["code"] for each in second.gate().json["warnings"]] == ["gate.other_run_failed"]


def test_one_more_line_and_a_new_review_hide_no_finding_of_another_developer(team, dev):
    dev.edit(refund="".join(f"faulted line {number}\n" for number in range(4)))
    dev.review("work", blocking=["It leaks a token"])
    dev.push()
    second = team.developer("second")
    second.git("switch", "-q", "work")
    second.edit(more="one more line\n")
    second.review("anew")
    second.push()
    assert "It leaks a token" in second.gate(code=1).out

    dev.git("pull", "-q", "origin", "work")
    dev.review("settles", resolved=["work/F1"])
    dev.push()
    second.gate()


@pytest.mark.parametrize("was_pushed", [True, False])
def test_a_finding_that_was_settled_since_is_published_again_only_if_it_was_before(team, dev, was_pushed):
    dev.review("work", blocking=["It leaks a token"])
    if was_pushed:
        dev.push()
    dev.edit(guard="the fix\n")
    dev.review("settles", resolved=["work/F1"])
    dev.edit(more="a further prompt\n")
    dev.review("whole")
    assert ("work" in [each["run"] for each in dev.push("--json").json["runs"]]) == was_pushed
    dev.gate()


def test_a_check_that_failed_for_another_developer_is_shown(team, dev, monkeypatch):
    second = team.developer("second")
    dev.write("check.sh", 'test -z "$UNLUCKY"\n')
    dev.commit()
    dev.review("work", resolved=["F1"])
    dev.push()
    second.git("pull", "-q", "origin", "work")
    second.shell.env["UNLUCKY"] = "1"
    second.review("work", check=1)
    second("push", "--key", second.key_file)
    assert dev.gate("--deny", "loop.check_flaky", code=1).codes == ["loop.check_flaky"]


def test_a_withdrawn_completion_displaces_its_older_attestation(team, dev):
    dev.review("work")
    dev.push()
    reviewed = dev.git("rev-parse", "HEAD")
    dev.loop("reopen", "--reason", "A late doubt", run="work")
    dev.loop("evaluator", "--blocking", "It leaks", "--check", "read=pass", "--actor", "critic", run="work")
    dev.edit(app="mended\n")
    dev.review("work", None, resolved=["F1"])
    dev.push()
    dev.gate()
    dev.git("reset", "-q", "--hard", reviewed)
    assert "gate.code_changed" in dev.gate(code=1).codes


def test_only_a_listed_persons_approval_of_this_very_change_counts(team, dev):
    dev.approve()
    dev.push()
    ((ref, commit),) = team.refs().items()
    assert dev.gate().json["basis"] == "approved"
    dev.edit(more="not approved\n")
    change = changes.change(dev.root, dev.git("rev-parse", "origin/main"))
    moved = f"refs/evidence/approved-{change.id[:16]}-{ref.split('-')[2]}"
    approval = team.remote.git("show", f"{commit}:evidence")
    for content in (approval, approval.replace(ref.split("-")[1], change.id[:16]), "[" * 9999):
        remote = Remote(dev.root, "origin")
        remote.push({moved: remote.commit(content.encode())})
        assert dev.gate(code=1).json["left"] == ["more.txt"]


def test_a_committed_ledger_neither_merges_nor_hides_the_file_that_it_links_to(team, dev):
    (dev.root / "evidence.db").symlink_to("app.txt")
    dev.commit()
    del dev.shell.env["EVIDENCE_LEDGER"]
    assert dev.gate(code=1).codes == ["gate.no_evidence", "gate.ledger_committed"]


def test_a_revoked_key_cannot_return_on_the_approval_that_first_listed_it(team, dev):
    def propose(policy):
        dev.branch("policy")
        dev.write("evidence.toml", policy)
        dev.commit()

    wider = team.policy.replace("signers = [", f'signers = ["{team.key("guest")}", ')
    for policy in (wider, team.policy):
        propose(policy)
        dev.approve()
        dev.push()
        dev.gate()
        dev.git("push", "-q", "origin", "HEAD:main")
    propose(wider)
    assert dev.gate(code=1).codes == ["gate.approval_spent"]
    assert "gate.approval_spent" in dev("coverage", "HEAD~1..HEAD", code=1).out


def test_an_approval_shows_the_findings_that_it_overrules(team, dev):
    dev.review("work", blocking=["It leaks a token"])
    dev.approve()
    dev.push()
    for done in (dev.gate(), dev("gate", "--base", "origin/main", "--json")):
        assert notes(done) == ["loop.tree_contested"]
        assert "It leaks a token" in done.out


def test_nothing_is_set_up_or_run_until_the_evidence_holds(team, dev):
    dev.gate("--setup", "touch broken.txt", code=1)
    assert not (dev.root / "broken.txt").exists()
    dev.review("work")
    dev.push()
    assert notes(dev.gate("--setup", "false; true", code=1)) == ["gate.checks_not_run"]
    assert dev.gate("--setup", "touch broken.txt", code=1).codes == ["loop.failed_check"]


def test_a_service_gives_the_evidence_but_not_a_related_run_outside_the_token(team, dev):
    dev.review("theirs", blocking=["It leaks"])
    dev.review("mine", resolved=["theirs/F1"])
    with serving(dev.shell.env["EVIDENCE_LEDGER"]) as service:
        dev.shell.env["EVIDENCE_LEDGER"] = service.url
        dev.shell.env["EVIDENCE_LEDGER_TOKEN"] = service.token("confined", "read", runs=["mine"])
        assert dev.push("--json", code=2).codes == ["auth.denied"]
        dev.shell.env["EVIDENCE_LEDGER_TOKEN"] = service.token("reader", "read")
        dev.push()
    assert team.ci("work").gate().json["run"] == "mine"


def test_attest_and_push_scan_no_table(dev, monkeypatch):
    dev.review("work")
    asked = set()
    for name in ("_one", "_stream"):
        real = getattr(SqliteSession, name)
        monkeypatch.setattr(
            SqliteSession,
            name,
            lambda self, sql, values=(), real=real: asked.add((sql, *values)) or real(self, sql, values),
        )
    dev.push()
    dev.attest("work")
    with closing(sqlite3.connect(dev.shell.env["EVIDENCE_LEDGER"])) as db:
        plans = {sql: db.execute(f"EXPLAIN QUERY PLAN {sql}", values).fetchall() for sql, *values in asked}
    assert any("events_run" in str(plan) for plan in plans.values())
    scans = {sql for sql, plan in plans.items() if "SCAN" in str(plan) and "LIMIT 1" not in sql}
    assert not scans


def test_a_run_with_only_sealed_tests_is_pushed_too(team, dev):
    dev.review("work")
    with dev.ledger as ledger:
        for run, tree in (("sealed", dev.git("rev-parse", "HEAD^{tree}")), ("other", "0" * 40)):
            ledger.append_many(scored_run(run, failed=1, revision=tree))
    assert [each["run"] for each in dev.push("--json").json["runs"]] == ["sealed", "work"]
    assert team.ci("work").gate("--strict", code=1).codes == ["gate.other_run_failed"]


@pytest.mark.parametrize("commits", [1, 2])
def test_a_change_that_was_reverted_needs_a_new_review(team, dev, commits):
    """Of two commits, only the revert has the whole change."""
    start = dev.git("rev-parse", "origin/main")
    if commits == 2:
        dev.edit(more="more\n")
    dev.review("work")
    dev.push()
    work = dev.git("rev-parse", "HEAD")
    dev.git("revert", "--no-commit", f"{start}..")
    dev.commit()
    dev.git("push", "-q", "origin", "HEAD:main")
    dev.branch("again")
    dev.git("checkout", work, "--", ".")
    dev.commit()
    assert "warning gate.base_differs" in dev.push().out
    refused = dev.gate(code=1)
    assert (
        refused.codes == dev("gate", "--base", "origin/main", "--json", code=1).codes == ["gate.base_differs"]
    )
    assert "reverted" in refused.out
    assert dev("coverage", "HEAD^..", "--json", code=1).json["commits"][0]["cover"] == "uncovered"

    second = team.developer("second")
    second.git("switch", "-q", "again")
    second.review("anew")
    second.push()
    assert dev.gate().json["run"] == "anew"
