"""`attest`, `verify-attestation` and `verify --attestation`, on synthetic runs."""

import base64
import json
import random
import subprocess
from contextlib import suppress
from dataclasses import replace

import pytest

import evidence_ledger
from evidence_ledger import Refused, generate_key
from evidence_ledger.ledger.audit.sign import signer_in
from support import forger
from support.loops import complete_loop, event, findings, goal, output, route
from support.shadow import execution, flag, roles, scored_run, seal
from support.team import need

TREE, OTHER_TREE = "a" * 40, "b" * 40
POLICY = {"git_checkout": {"worktree": "0" * 32, "policy": {}}}


@pytest.fixture
def key(tmp_path):
    return generate_key("example.com/dev", tmp_path / "key")


def attest(shell, run="r", *options):
    path = shell.folder / f"{run}-{len(list(shell.folder.iterdir()))}.att"
    shell("attest", "--run", run, "--key", "key", "--output", path, *options)
    return path


def judged(shell, path, key, *options, code=0):
    return shell("verify-attestation", path, "--key", key, "--json", "--ledger=none.db", *options, code=code)


def resigned(path, change):
    """A dishonest signer's file. `change` edits the preamble and the list of entries."""
    heading, *lines = path.read_text().partition("\n\n")[0].split("\n")
    preamble, *entries = map(json.loads, lines)
    change(preamble, entries)
    text = "".join(f"{line}\n" for line in (heading, *map(json.dumps, (preamble, *entries))))
    forged = path.with_suffix(".forged")
    forged.write_text(signer_in(path.parent / "key").sign(text))
    return forged


def check(exit_code, run="r"):
    return event("check.executed", {"name": "t", "command": ["t"], "exit_code": exit_code}, run)


def changed(run, tree, path=None):
    change = {
        "base": "c" * 40,
        "id": tree[0] * 64,
        "edits": [[path or f"{tree[0]}.py", "modified", "0" * 32]],
    }
    return output(run, revision=tree, git_change=change)


def test_a_stranger_reaches_the_same_verdict_and_learns_nothing_of_unrelated_runs(shell, ledger, key):
    secret = [goal("merger", objective="Buy the rival"), *scored_run("merger", failed=1)]
    reused = [roles(), seal(hash="sha256:merger-main"), execution(hashes={"main": "sha256:merger-main"})]
    ledger.append_many([goal(), *secret, *reused[:2], output(), findings(), reused[2]])
    with pytest.raises(Refused):
        ledger.append(route("complete", acceptance=[]))
    ledger.append_many([route("complete"), goal("later")])
    path = attest(shell)
    assert [word for word in ("merger", "rival", "later") if word in path.read_text()] == []

    theirs, ours = judged(shell, path, key).json, shell("gate", "--run", "r", "--json").json
    assert theirs["loop"] == ours["loop"]
    assert theirs["loop"]["refused_completions"] == 1
    assert [each["code"] for each in theirs["warnings"]] == ["shadow.seal_reused"]
    assert "claim.score" in [claim["code"] for claim in theirs["attestation"]["not_shown"]]
    assert judged(shell, path, key, "--strict", code=1).codes == ["shadow.seal_reused"]
    assert not (shell.folder / "none.db").exists()
    assert "hides nothing" in " ".join(shell("verify", "--attestation", path).out.split())


def test_sealed_tests_are_withheld_unless_asked_for(shell, ledger, key):
    ledger.append_many([*scored_run(failed=1), flag(note="test_a was read")])
    with pytest.raises(Refused):
        ledger.append(seal())  # the refusal holds the names too
    hidden, shown = attest(shell), attest(shell, "r", "--with-sealed")
    assert [word in hidden.read_text() for word in ("test_a", "wrong total")] == [False, False]
    expected = shell("gate", "--json", code=1)
    assert judged(shell, hidden, key, code=1).codes == expected.codes
    assert judged(shell, shown, key, code=1).json["shadow"] == expected.json["shadow"]

    def flatter(preamble, _):
        preamble["scores"]["r"].update(failed=0, shadow_score=0, advisory_reasons=[], conformance_level=4)

    judged(shell, resigned(shown, flatter), key, code=1)
    judged(shell, resigned(hidden, flatter), key)  # the signer's word
    assert "shadow score" in shell("verify", "--attestation", resigned(hidden, flatter), code=3).err
    judged(shell, resigned(hidden, lambda preamble, _: preamble["scores"].clear()), key, code=3)


def test_any_change_to_the_file_is_found(shell, ledger, key):
    ledger.append_many(complete_loop())
    path, rng = attest(shell), random.Random(16)
    content, lines = path.read_bytes(), path.read_bytes().splitlines(keepends=True)
    places = rng.sample(range(len(lines[0]), len(content)), 150)
    altered = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in places]
    altered += [b"".join(lines[:at] + lines[at + 1 :]) for at in range(1, len(lines))]
    altered += [content[:at] for at in places[:20]]
    for each in altered:
        path.write_bytes(each)
        with pytest.raises(evidence_ledger.Tampered):
            evidence_ledger.verify_attestation(path, key)
    judged(shell, path, key, code=3)
    path.write_bytes(content.decode().replace("\n", "\r\n").encode("utf-16"))
    judged(shell, path, key)
    assert "another key" in judged(shell, path, generate_key("other", shell.folder / "other"), code=3).out
    judged(shell, shell.folder / "key", key, code=2)


def test_a_signer_cannot_change_an_entry_or_sign_what_the_rules_refuse(shell, ledger, key):
    ledger.append_many([goal(), output(), findings(blocking=["It crashes"])])
    path = attest(shell)

    def complete(preamble, entries):
        entries.append(forger.following(entries[-1], "route.selected", route("complete")["data"]))
        preamble.update(size=4, head=forger.rechained(entries)[-1]["hash"])

    for change, said in (
        (lambda _, entries: forger.edit(entries[2], findings={}), "does not match its hash"),
        (lambda _, entries: entries[2].update(data="", salt=""), "does not match its hash"),
        (lambda _, entries: entries[1].update(actor_id="other"), "does not match its hash"),
        (lambda _, entries: entries[1].update(seq="2"), "cut or changed"),
        (lambda _, entries: entries.reverse(), "out of place"),
        (lambda preamble, _: preamble.update(size=2), "does not fit the head"),
        (lambda preamble, _: preamble.update(run="other"), "no entry of its run"),
        (complete, "loop.unresolved_findings"),
    ):
        assert said in judged(shell, resigned(path, change), key, code=3).out


def test_the_whole_log_refutes_an_attestation_that_leaves_out_a_failed_check(shell, ledger, key):
    ledger.append_many([goal(), output(), check(1), findings(), goal("other")])

    def tidy(preamble, entries):
        del entries[2]

    forged = resigned(attest(shell), tidy)
    assert "loop.failed_check" not in judged(shell, forged, key, code=1).codes
    (shell.folder / "log.jsonl").write_text(shell("export").out)
    for log in ((), ("log.jsonl",)):
        said = shell("verify", *log, "--attestation", forged, "--json", code=3).out
        assert "leaves out entry 3 (check.executed)" in said
    shell("loop", "start", "Elsewhere", "--ledger", "other.db")
    shell("verify", "other.db", "--attestation", attest(shell), code=3)


def test_a_finding_of_another_run_on_the_same_code_travels_with_it(shell, ledger, key):
    passing = [goal("r", **POLICY), changed("r", TREE), findings("r"), route("complete", "r")]
    late = [goal("late", **POLICY), changed("late", TREE), findings("late", blocking=["It leaks"])]
    ledger.append_many([*passing, *late])
    path = attest(shell)
    assert judged(shell, path, key, code=1).codes == ["loop.tree_contested"]

    def tidy(preamble, entries):
        entries[:] = [entry for entry in entries if entry["run"] == "r"]

    ledger.append(goal("unrelated"))
    forged = resigned(attest(shell), tidy)
    judged(shell, forged, key)
    assert "loop.tree_contested" in shell("verify", "--attestation", forged, code=3).err


@pytest.mark.slow
@pytest.mark.parametrize("path", [None, "shared.py"])
def test_every_run_of_a_tangled_ledger_is_judged_alone_as_it_is_there(shell, ledger, key, path):
    rng, runs = random.Random(7), [f"r{number}" for number in range(6)]
    ledger.append_many([goal(run, **POLICY) for run in runs])
    for _ in range(250):
        run, named = rng.choice(runs), [f"{rng.choice(runs)}/F{rng.randint(1, 2)}" for _ in range(4)]
        review = findings(run, blocking=["A fault"] * (rng.random() < 0.15))
        review["data"]["resolved"] = [*named, "F1", "F2"]
        steps = [
            changed(run, rng.choice("abdef0123"[: 9 if path else 5]) * 40, path),
            review,
            route("complete", run),
        ]
        with suppress(Refused):
            ledger.append(rng.choice([*steps, event("loop.reopened", {"reason": "Again"}, run)]))
    assert sum(entry.type == "route.selected" for entry in ledger.log()) > 3
    for run in runs:
        file = attest(shell, run)
        theirs, ours = evidence_ledger.verify_attestation(file, key), ledger.gate(run)
        ledger.verify(attestation=file)
        assert theirs.passed == ours.passed
        if path and ours.loop.status != "complete":
            continue  # it fails anyway, so the findings that it inherits are left out
        assert theirs.reasons == ours.reasons
        of_others = {"all_findings": (), "refused_completions": 0}  # these may quote a run that is left out
        assert replace(theirs.loop, **of_others) == replace(ours.loop, **of_others)


def test_the_verifiers_policy_and_tree_count_and_no_command_is_run(shell, ledger, key):
    ledger.append_many([goal(), changed("r", TREE), findings(), route("complete")])
    path, policy = attest(shell), shell.folder / "policy.toml"
    judged(shell, path, key, "--tree", TREE)
    assert judged(shell, path, key, "--tree", OTHER_TREE, code=1).codes == ["gate.code_changed"]
    other = generate_key("other", shell.folder / "other")
    policy.write_text(f'checks.tests = "touch ran"\ntrust.signers = ["{other}"]')
    codes = judged(shell, path, key, "--policy", policy, code=1).codes
    assert codes == ["loop.check_missing", "gate.unlisted_signer"]
    assert not (shell.folder / "ran").exists()


def test_a_redacted_run_can_be_attested_and_says_so(shell, ledger, key):
    ledger.append_many([goal(), output(), findings(), route("complete", acceptance=["hunter2 works"])])
    before = attest(shell)
    ledger.redact(4, "/acceptance", reason="A password")
    after = attest(shell)
    assert "hunter2" not in after.read_text()
    assert [note["code"] for note in judged(shell, after, key).json["notes"]] == ["redaction.in_run"]
    for path in (before, after):
        ledger.verify(attestation=path)


def test_a_damaged_ledger_is_not_vouched_for(shell, ledger, key):
    ledger.append_many(complete_loop())
    with pytest.raises(Refused):
        ledger.append(seal(hash="other") | {"id": next(ledger.log()).id})
    path = attest(shell)
    for damage in ("replace(data, 'login', 'x')", "'{' WHERE type = 'append.refused'"):
        forger.sql(shell.folder / "evidence.db", f"UPDATE events SET data = {damage}")
        shell("attest", "--key", "key", "--output", "out", code=3)
        shell("verify", "--attestation", path, code=3)
    assert not (shell.folder / "out").exists()


def test_without_a_key_it_says_how_to_get_one(shell, ledger):
    shell.env["XDG_CONFIG_HOME"] = str(shell.folder)
    assert "evidence-ledger init" in " ".join(shell("attest", "--output", "out", code=2).err.split())


def test_cosign_accepts_the_bundle_of_a_passing_run_and_a_failed_run_has_none(shell, ledger, key):
    need("cosign")
    ledger.append_many([goal(**POLICY), changed("r", TREE), findings(), route("complete")])
    path = attest(shell)

    def cosign(*subject):
        options = ["--key", f"{path}.pem", "--insecure-ignore-tlog", "--bundle", f"{path}.sigstore.json"]
        command = ["cosign", "verify-blob-attestation", *options, "--type", statement["predicateType"]]
        env = shell.environment() | {"HOME": str(shell.folder)}
        return subprocess.run([*command, *subject], capture_output=True, env=env).returncode

    envelope = json.loads(path.with_name(f"{path.name}.sigstore.json").read_text())["dsseEnvelope"]
    statement = json.loads(base64.b64decode(envelope["payload"]))
    assert statement["predicateType"] == "https://in-toto.io/attestation/svr/v0.2"
    assert [cosign("--digest", tree, "--digestAlg", "gitTree") for tree in (TREE, OTHER_TREE)] == [0, 1]
    assert cosign(path) == 0

    ledger.append(event("loop.reopened", {"reason": "A late objection"}))
    path.unlink()
    assert ledger.attest(path, key_file=shell.folder / "key").bundle is None
    assert not path.with_name(f"{path.name}.sigstore.json").exists()
