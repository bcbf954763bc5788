"""`redact` erases the copies of a text, and lists what may only resemble it."""

import pytest

from evidence_ledger.ledger.reads.prompts import FROM_PROMPTS
from support import loops
from support.git import repository

FINDING = 'The "fixture" has the home address of a customer, Elm Row 7. ' + "It is read by many tests. " * 10
WHY = ("--reason", "personal data")
repo = repository


@pytest.fixture
def quoted(ledger):
    """Entry 3 has the finding, and the refusal at 4 quotes its start. Entry 5 has a piece of its middle."""
    ledger.append_many([loops.goal(), loops.output(), loops.findings(blocking=[FINDING])])
    loops.refusal(ledger, loops.route("complete"))
    ledger.append(loops.goal("next", objective="Unrelated", **{"a/b": [f"See: {FINDING[30:120]}"]}))
    ledger.append(loops.goal("innocent", objective="The fixture is read by tests"))
    ledger.close()


def holders(tmp_path):
    return [file.name for file in tmp_path.glob("evidence.db*") if b"Elm Row" in file.read_bytes()]


def test_copies_are_only_listed_on_request(shell, quoted, tmp_path):
    said = shell("redact", 3, "/findings/blocking/0", "--only-here", *WHY).out
    assert "still hold the text: 4, 5\n" in said
    assert holders(tmp_path) == ["evidence.db"]


def test_all_copies_go_in_one_step(shell, quoted, tmp_path):
    done = shell("redact", 3, "/findings/blocking/0", "--everywhere", *WHY, "--json").json
    assert (done["also_redacted"], done["also_in"], done["copies"]) == ([4, 5], [], [])
    assert holders(tmp_path) == []
    assert [each["seq"] for each in shell("replay", "--json").json["redactions"]] == [3, 4, 5]
    assert "loop.unresolved_findings" in shell("gate", "--run", "r", "--json", code=1).codes


BANNER = "=" * 20 + " test session starts " + "=" * 20 + " platform linux, Python 3.12"


@pytest.mark.parametrize(
    ("summary", "pointer"),
    [
        pytest.param("Fix the login", "/summary", id="common words"),
        pytest.param("done", "/summary", id="a short word"),
        pytest.param("Ask Jane about src/auth/oauth2_provider.py", "/summary", id="a file's name in it"),
        pytest.param(f"{BANNER}: failed for Jane", "/summary", id="an ordinary stretch"),
        pytest.param("Other", "/artifacts", id="a list of names"),
    ],
)
def test_what_only_resembles_the_text_is_listed_and_kept(shell, ledger, summary, pointer):
    files = ["src/auth/oauth2_provider.py", "jane.txt"]
    printed = {"output": f"{BANNER}\n{files[0]} passed".encode()}
    ledger.append(loops.goal(objective="Renew sessions"))
    ledger.append(loops.output(summary=summary, artifacts=files), printed)
    ledger.append(loops.goal("other", objective="Fix the login page", note="done", file=files[0]), printed)

    done = shell("redact", 2, pointer, *WHY, "--json", code=1).json

    assert (done["also_redacted"], done["erased_attachments"]) == ([], [])
    assert done["also_in"] or done["in_attachments"]


def test_whole_copies_in_its_run_go_by_default_though_a_remote_is_away(shell, ledger, repo, tmp_path):
    ledger.append(loops.goal(objective=FINDING))
    ledger.append(loops.output(summary=f"Asked: {FINDING}"), {"brief": FINDING.upper().encode()})
    repo.git("remote", "add", "origin", str(tmp_path / "gone"))

    done = shell("redact", 1, "/objective", *WHY, "--json").json

    assert (done["also_redacted"], done["erased_attachments"]) == ([2], [[2, "brief"]])
    assert (holders(tmp_path), [why["code"] for why in done["left"]]) == ([], ["redaction.remote_unread"])


def test_a_copy_that_a_verdict_rests_on_is_left_and_listed_and_is_exit_1(shell, ledger):
    revision = "0123456789abcdef" * 2
    output = loops.output(revision=revision, summary=f"Made {revision.upper()}")
    ledger.append_many([loops.goal(objective=f"Undo {revision}"), output])
    ledger.append(loops.goal("other", objective=f"Explain {revision}", note=revision))
    done = shell("redact", 1, "/objective", "--everywhere", *WHY, "--json", code=1).json
    assert (done["also_redacted"], done["also_in"], done["copies"]) == ([2, 3], [2], [[2, "/revision"]])
    assert [why["code"] for why in done["left"]] == ["redaction.changes_verdict"]
    ledger.replay()


def test_a_short_text_is_a_copy_only_as_a_whole_string(ledger):
    ledger.append(loops.goal(objective="Ann"), {"log": b"Annual report"})
    ledger.append_many([loops.goal("same", objective="Ann"), loops.goal("other", objective="Annual report")])
    done = ledger.redact(1, "/objective", reason="a name", everywhere=True)
    assert (done.also_redacted, done.also_in, done.erased_attachments) == ((2,), (), ())


def test_a_copy_in_the_same_entry_goes_too(ledger):
    ledger.append(loops.goal(objective=FINDING, note=f"See: {FINDING}"))
    assert ledger.redact(1, "/objective", reason="a leak").also_in == ()
    assert "customer" not in next(iter(ledger.log())).data
    ledger.replay()


def test_text_that_two_entries_must_share_can_be_erased_from_both_at_once(ledger):
    check = {"name": "tests", "command": ["curl", "token-0123456789abcdef"]}
    ran = [loops.event("check.executed", check | {"exit_code": code}) for code in (1, 0)]
    ledger.append_many([loops.goal(), *ran])
    assert ledger.redact(2, "/command/1", reason="a leak").also_redacted == (3,)
    ledger.replay()


def test_to_name_the_objective_of_a_hooks_run_is_to_name_its_prompts(shell, ledger, tmp_path):
    ledger.append(loops.goal(objective=FROM_PROMPTS), {"prompts": FINDING.encode()})
    ledger.append(loops.output(), {"brief": f"The user asked: {FINDING}".encode()})
    ledger.append(loops.goal("other", objective=FROM_PROMPTS), {"prompts": b"Add a search"})

    done = shell("redact", 1, "/objective", *WHY, "--json").json

    assert (done["erased_attachments"], done["also_redacted"]) == ([[1, "prompts"], [2, "brief"]], [])
    assert (holders(tmp_path), ledger.status("other").loop.objective) == ([], "Add a search")
    ledger.replay()


def test_a_brief_that_numbers_the_prompts_is_found(ledger):
    ledger.append(loops.goal(objective=FROM_PROMPTS), {"prompts": b"The word is hunter22\n\nGo on"})
    ledger.append(loops.output(), {"brief": b"1. The word is hunter22\n2. Go on"})

    assert ledger.redact(1, "/objective", reason="a leak").in_attachments == ((2, "brief"),)
