"""What an orchestrator gives with a loop's steps: a model's form, what a review saw, and no repository."""

import json
from decimal import Decimal

import pytest

from evidence_ledger import OutputReply, Refused, ReviewReply, UsageError
from evidence_ledger.ledger.ledger import clerk_of
from evidence_ledger.projections.outcomes.reads import makers
from support.git import repository
from support.loops import codes, goal, output

repo = repository
CHECKS = [{"name": "read it", "result": "pass"}]
MADE = OutputReply(summary="Wrote the notice", artifacts=["the notice"], checks=CHECKS, uncertainties=[])


def review(verdict="approve", resolved=(), **faults):
    lists = dict.fromkeys(("blocking", "important", "missing_evidence", "residual_risk"), ())
    findings = lists | {name: [{"summary": fault}] for name, fault in faults.items()}
    return ReviewReply(findings=findings, resolved=resolved, checks=CHECKS, verdict=verdict)


@pytest.mark.parametrize("form", [OutputReply, ReviewReply])
def test_a_form_is_valid_as_strict_structured_output(form):
    schema = form.model_json_schema()
    for part in (schema, *schema["$defs"].values()):
        assert (part["additionalProperties"], part["required"]) == (False, [*part["properties"]])
        for field in part["properties"].values():
            is_typed = "type" in field and field.get("items") != {}
            assert [*field] == ["$ref"] or (is_typed and not {"default", "anyOf", "oneOf"} & {*field})


def test_the_forms_take_a_run_through_a_rejection_to_a_proven_end(ledger):
    here = {"run": "r", "repo": None, "metadata": {"node": "n"}, "usage": {"cost": Decimal("0.1")}}
    seq = ledger.start_loop("Write a notice", expected_seq=0, **here).receipt.seq
    ledger.record_output(MADE, actor="writer", revision="v1", expected_seq=seq, **here)
    ledger.record_evaluation(review("reject", blocking="It has no date"), actor="editor", **here)
    with pytest.raises(Refused, match=r"append\.conflict"):
        ledger.route("continue", expected_seq=seq, **here)
    ledger.route("continue", **here)
    ledger.record_output(MADE, actor="writer", revision="v2", **here)
    fixed = review(resolved=[{"id": "F1", "note": "It has one now"}], residual_risk="It is terse")
    ledger.append(
        {"type": "evaluator.findings", "run": "r", "actor": "editor", "data": fixed, "usage": {"cost": 0}}
    )
    ledger.route("complete", acceptance="It has a date", **here)

    status = ledger.status()
    assert ledger.gate(strict=True, repo=None).passed
    assert ([each.fate for each in status.loop.all_findings], status.usage["cost_usd"]) == (["fixed"], 0.6)
    assert ledger.entry(1).metadata == {"node": "n"}


def test_a_rejection_that_lists_nothing_stops_the_loop(ledger):
    ledger.start_loop("Write a notice", run="r", repo=None)
    ledger.record_output(MADE, actor="writer")
    ledger.record_evaluation(review("reject"), actor="editor")
    assert codes(ledger.status().loop.reasons) == ["loop.unresolved_findings"]


@pytest.mark.parametrize("repo_of_start", [None, "checkout"])
def test_runs_with_no_repository_inherit_nothing_from_the_orchestrators(ledger, repo, repo_of_start):
    repo.write("evidence.toml", "[review]\nmax_rounds = 3\n")
    repo.commit()
    for run, reply in (("a", review("reject", blocking="It is rude")), ("b", review())):
        ledger.start_loop("Write a notice", run=run, repo=repo_of_start and repo.root)
        ledger.record_output(MADE, actor="writer", run=run, repo=repo.root)  # the run's start decides
        ledger.run_checks("spelling", ["git", "--version"], run=run, repo=repo.root)
        ledger.record_evaluation(reply, actor="editor", run=run, repo=repo.root)

    loop = ledger.status("b").loop
    assert bool(loop.all_findings) == bool(loop.revision) == loop.has_policy == bool(repo_of_start)
    assert any("revision" in json.loads(entry.data) for entry in ledger.log()) == bool(repo_of_start)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("artifact", "edits", "is_code"),
    [
        pytest.param("the notice", False, False, id="no file"),
        pytest.param("out/notice.txt", False, False, id="an ignored file"),
        pytest.param("app.py:1", False, True, id="a file that was edited before the start"),
        pytest.param("the notice", True, True, id="an edit that is not named"),
    ],
)
def test_work_that_leaves_the_checkout_alone_takes_nothing_from_it(ledger, repo, artifact, edits, is_code):
    repo.write(".gitignore", "out/\n")
    repo.write("out/notice.txt", "We close")
    repo.write("app.py", "answer = 'not committed'\n")
    for run in "ab":
        ledger.start_loop("Write a notice", run=run, repo=repo.root)
    if edits:
        repo.write("app.py", "answer = 'edited'\n")
    for run, reply in (("a", review("reject", blocking="It is rude")), ("b", review())):
        here, made = {"run": run, "repo": repo.root}, MADE.model_copy(update={"artifacts": [artifact]})
        seq = ledger.record_output(made, actor="writer", **here).receipt.seq
        ledger.record_evaluation(reply, actor="editor", **here)
    ledger.route("complete", acceptance="Written", **here)
    loop = ledger.status("b").loop

    assert bool(loop.all_findings) == bool(ledger.attachments(seq)) == is_code
    assert bool(clerk_of(ledger).read(makers, revisions=[loop.revision])) == is_code
    assert ("loop.tree_contested" in codes(ledger.gate(**here).notes)) == is_code
    of_the_code = ledger.gate(worktree=True, **here)
    assert of_the_code.passed
    assert "loop.tree_contested" in codes(of_the_code.notes)
    (policy := repo.root / "out/policy.toml").write_text("[review]\nmax_rounds = 3\n")
    assert "loop.tree_contested" in codes(ledger.gate(policy=policy, **here).reasons)


def test_a_run_with_no_repository_has_no_base(ledger):
    with pytest.raises(UsageError, match="no base"):
        ledger.start_loop("Write a notice", repo=None, base="main")


def test_a_review_may_name_a_commit(ledger, repo):
    here = {"run": "r", "repo": repo.root}
    ledger.start_loop("Answer", **here)
    for answer in (42, 43):
        repo.write("app.py", f"answer = {answer}\n")
        repo.git("commit", "-qam", "Change")
        ledger.record_output(MADE, actor="writer", revision="HEAD", **here)
        ledger.record_evaluation(review(), actor="editor", revision="HEAD~", **here)
        assert codes(ledger.status().loop.reasons) == ["loop.evaluation_stale"]
        repo.write("app.py", "scribbles\n")
        ledger.record_evaluation(review(), actor="editor", revision="HEAD", **here)
        assert ledger.status().loop.reasons == ()
        ledger.route("continue", **here)


@pytest.mark.parametrize(("kind", "length"), [("HEAD", 40), ("HEAD", 7), ("HEAD^{tree}", 12)])
def test_a_review_may_name_the_outputs_own_id_whole_or_abbreviated(ledger, repo, kind, length):
    revision = repo.git("rev-parse", kind).strip()
    ledger.append_many([goal(), output(revision=revision)])
    ledger.record_evaluation(review(), actor="editor", revision=revision[:length], repo=repo.root)
    assert ledger.status().loop.reasons == ()


def test_a_run_with_no_repository_does_not_stop_the_gate_of_a_change(ledger, repo):
    repo.write("evidence.toml", "[review]\nmax_rounds = 3\n")
    repo.commit()
    here = {"run": "code", "repo": repo.root}
    ledger.start_loop("Answer", **here)
    repo.write("app.py", "answer = 43\n")
    ledger.record_output(MADE, actor="writer", **here)
    ledger.record_evaluation(review(), actor="editor", **here)
    ledger.route("complete", acceptance="It answers", **here)
    ledger.start_loop("Write a notice", run="notice", repo=None)
    gate = ledger.gate(worktree=True, base="HEAD", repo=repo.root)
    assert (gate.run, gate.reasons) == ("code", ())


def test_the_commands_take_the_same(shell, ledger, repo):
    shell("loop", "start", "Write", "--run", "r", "--no-repo", "--expected-seq", 0, "--metadata", "node=a=b")
    repo.write("notice.txt", "We close")
    made = ("--summary", "Wrote it", "--artifact", "notice.txt", "--check", "read=pass", "--actor", "writer")
    assert shell("loop", "generator", *made, "--expected-seq", 0, "--json", code=1).codes == [
        "append.conflict"
    ]
    shell("loop", "generator", *made, "--attach", "notice.txt", "--expected-seq", 1)
    complete = ("loop", "route", "complete", "--acceptance", "Written", "--json")
    shell("loop", "evaluator", "--check", "read=pass", "--actor", "editor", "--output-seq", 2)
    assert shell(*complete, code=1).codes == ["loop.evaluation_stale"]
    shell("loop", "evaluator", "--check", "read=pass", "--actor", "editor", "--output-seq", 3)
    shell(*complete, "--expected-seq", 6)

    shell("gate", "--worktree", "--strict")
    repo.write("notice.txt", "We stay open")
    shell("gate", "--worktree", code=1)
    assert ledger.entry(1).metadata == {"node": "a=b"}
    repo.write("packet.json", shell("loop", "export").out)
    shell("import", "packet.json", "--run", "copy")
    assert ledger.status("copy").loop.status == "complete"


@pytest.mark.parametrize("option", ["--metadata", "--label"])
def test_a_second_value_for_a_name_is_not_dropped_in_silence(shell, option):
    done = shell("loop", "start", "Write", "--no-repo", option, "node=a", option, "node=b", code=2)

    assert "'node' is given twice" in done.err
