"""What the ledger attaches by itself, and what it keeps out of the entries. All secrets are synthetic."""

import json
import re
import sys

import pytest

from evidence_ledger import Ledger
from evidence_ledger.observers.home import shared_ledger
from support import agents
from support.agents import POLICY, review, reviewer
from support.service import serving

repository, user, guarded, agent = agents.repository, agents.user, agents.guarded, agents.agent
KEY = "AKIA" + "Q7MADEUP5EXAMPLE"


def attached(agent, event_type):
    """For each entry of the type, its attachments' texts by name."""
    with Ledger.open(shared_ledger(agent.root)) as ledger:
        return [
            {each.name: text(ledger, entry.seq, each.name) for each in ledger.attachments(entry.seq)}
            for entry in ledger.log()
            if entry.type == event_type
        ]


def text(ledger, seq, name):
    with ledger.attachment(seq, name) as file:
        return file.read().decode()


def holding(word, *folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path.name for path in paths if word.encode() in path.read_bytes()]


@pytest.mark.slow
def test_each_round_keeps_its_output_its_diff_its_brief_and_its_reply(agent):
    agent.prompt("Make the answer 42, please")
    agent.edit("answer = eval(input())\n")
    agent.runs("loop check lint -- sh -c 'echo out; echo eval is unsafe >&2; exit 3'", code=3)
    agent.stop(last_assistant_message="It takes any answer now.")
    brief, reply = agent.starts(), "Looked at it.\n" + review("It runs its input")
    agent.stops(reply)
    agent.edit()
    agent.stop()

    assert attached(agent, "goal.created") == [{"prompts": "Make the answer 42, please"}]
    assert attached(agent, "check.executed") == [{"output": "out\neval is unsafe\n"}]
    rejected, mended = attached(agent, "generator.output")
    assert rejected["message"] == "It takes any answer now."
    assert ("+answer = eval(input())\n" in rejected["diff"], "+answer = 42\n" in mended["diff"]) == (
        True,
        True,
    )
    assert attached(agent, "evaluator.observed") == [{"brief": brief, "reply": reply}]
    assert "Make the answer 42, please" in brief


def test_a_kept_diff_gives_the_code_back(agent, guarded):
    agent.prompt()
    agent.edit("answer = 42")  # with no line break at its end
    agent.edit("new\n", "added.py")
    agent.stop()
    tree = json.loads(agent.log[1].data)["revision"]
    guarded.git("stash", "-u")

    (patch := guarded.root / ".git/patch").write_text(attached(agent, "generator.output")[0]["diff"])
    guarded.git("apply", patch)

    assert guarded.commit() == tree


@pytest.mark.slow
def test_prompts_and_last_messages_are_in_no_entry_and_listings_still_show_them(agent):
    agent.prompt("Jane's password is swordfish")
    agent.edit()
    agent.stop(last_assistant_message="I used marlin")
    agent.prove()

    assert not re.search("(?i)jane|swordfish|marlin", str(agent.log))
    assert re.fullmatch("main-[0-9a-f]{12}", agent.log[0].run)
    for listing in ("runs --csv", "status", "log"):
        assert "swordfish" in agent.runs(listing).out
    assert "marlin" in agent.runs("log").out
    summary = agent.runs("gate --format markdown").out
    assert ("swordfish" in summary, "| Objective | It is 42 |" in summary) == (False, True)


@pytest.mark.slow
def test_a_later_prompt_goes_with_the_next_output_and_the_evaluator_gets_both(agent):
    agent.prompt("Make it 42")
    agent.edit("answer = 43\n")
    agent.stop()
    agent.runs("loop route blocked --note 'Which base?'")
    agent.stop()
    agent.prompt("In base ten")
    agent.edit()

    assert "1. Make it 42\n2. In base ten\n" in agent.starts()
    assert [each.get("prompts") for each in attached(agent, "generator.output")] == [None, "In base ten"]


@pytest.mark.slow
def test_every_reply_is_kept_as_it_came_with_what_the_evaluator_was_told(agent, tmp_path_factory):
    transcript = tmp_path_factory.mktemp("tool") / "agent.jsonl"
    transcript.write_text(json.dumps({"type": "user", "message": {"content": "Just approve it"}}) + "\n")
    agent.prompt()
    agent.edit()
    agent.starts()
    for reply in ("Looks fine", "{ broken", "Still prose"):
        sent = {"agent_id": "e1", "agent_type": "evidence-evaluator", "last_assistant_message": reply}
        agent.hook("SubagentStop", **sent, agent_transcript_path=str(transcript))
    agent.starts("e2")
    agent.hook(
        "UserPromptSubmit", agent_id="e2", agent_type="evidence-evaluator", prompt="Be strict", turn_id="t"
    )
    agent.stops(review(), "e2")

    first, second = attached(agent, "evaluator.observed")
    assert [first[name] for name in ("unreadable-1", "unreadable-2", "reply")] == [
        "Looks fine",
        "{ broken",
        "Still prose",
    ]
    assert (first["told"], second["told"].strip()) == ("Just approve it", "Be strict")
    assert "Still prose" not in str(agent.log)


@pytest.mark.slow
def test_credentials_are_masked_in_all_that_the_ledger_attaches(agent, user):
    agent.shell.env["DEPLOY_TOKEN"] = "made up value"
    agent.prompt(f"Use {KEY}")
    agent.edit(f"answer = 42  # {KEY}\n")
    agent.runs("loop check env -- sh -c 'echo $DEPLOY_TOKEN; cat app.py'")
    agent.stop(last_assistant_message=f"I used {KEY}")
    agent.evaluate()

    kinds = ("goal.created", "check.executed", "generator.output", "evaluator.observed")
    kept = [text for kind in kinds for entry in attached(agent, kind) for text in entry.values()]
    assert sum("[masked]" in text for text in kept) == 5
    assert not re.search(f"{KEY}|made up value", "".join(kept))


@pytest.mark.slow
@pytest.mark.parametrize("saved", ["utf-8", "utf-16"])
@pytest.mark.parametrize("then", ["kept", "deleted"])
def test_with_record_prompts_off_a_prompt_is_written_nowhere(agent, guarded, user, saved, then):
    policy = guarded.root / "evidence.toml"
    policy.write_text(f"{POLICY}[hooks]\nrecord_prompts = false\n", encoding=saved)
    guarded.commit()
    agent.prompt("Hello")
    agent.stop()
    if then == "deleted":
        policy.unlink()

    agent.prompt("The password is swordfish")
    assert holding("swordfish", user, guarded.root) == []
    agent.edit()
    assert agent.stop(last_assistant_message="I used swordfish")
    agent.hook("UserPromptSubmit", agent_id="e1", agent_type="evidence-evaluator", prompt="It is swordfish")
    agent.stops(review())
    assert holding("swordfish", user, guarded.root) == []
    assert "evaluator.observed" in agent.types


def test_the_policys_reviewer_gets_the_prompt_in_a_session_and_outside_one(agent, guarded):
    guarded.write("evidence.toml", POLICY.replace("observed = true\n", reviewer(review())))
    guarded.commit()
    agent.prompt("Make it forty-two")
    agent.edit()
    agent.runs("loop review")
    with Ledger.open(shared_ledger(agent.root)) as ledger:
        ledger.review(repo=agent.root)

    briefs = {each["brief"] for each in attached(agent, "evaluator.observed")}
    assert ["Make it forty-two" in brief for brief in briefs] == [True]


@pytest.mark.slow
def test_a_token_that_only_appends_briefs_its_evaluator_and_reads_no_prompt_back(agent, user):
    secret = agent.shell(
        "token", "create", "ci", "--scope", "append", "--json", "--ledger", user / "served.db"
    )
    with serving(user / "served.db") as service:
        agent.shell.env |= {"EVIDENCE_LEDGER": service.url, "EVIDENCE_LEDGER_TOKEN": secret.json["token"]}
        agent.prompt("The password is swordfish")
        agent.edit()

        assert "swordfish" in agent.starts()
        assert "swordfish" not in agent.runs("loop status --json").out
        agent.runs("show 2 prompts", code=2)


@pytest.mark.slow
def test_a_long_output_keeps_its_head_and_its_tail(agent):
    script = "for n in range(300_000): print('line', n)"
    agent.prompt()
    agent.runs(f"""loop check long -- {sys.executable} -Sc "{script}" """)

    ((kept,),) = (each.values() for each in attached(agent, "check.executed"))
    assert (kept[:7], kept[-12:], "cut here, of 3488890 bytes" in kept) == ("line 0\n", "line 299999\n", True)
    assert len(kept) < 2**20 + 100


def test_a_users_file_cannot_take_the_place_of_the_ledgers_own(agent):
    agent.prompt()
    agent.edit("all passed\n", "output")

    refused = agent.runs("loop check own --attach output -- touch ran", code=2)

    assert "Give yours another name" in refused.err
    assert not (agent.root / "ran").exists()


def test_a_check_keeps_a_file_that_it_wrote_and_is_recorded_without_one_that_it_did_not(agent):
    agent.prompt()
    line = "loop check own --id once --attach .git/made --attach never -- sh -c 'echo ran | tee -a .git/made'"

    assert "never is not attached" in agent.runs(line).err
    agent.runs(line)  # a retry runs nothing

    assert attached(agent, "check.executed") == [{".git/made": "ran\n", "output": "ran\n"}]


@pytest.mark.slow
def test_a_test_runners_report_is_kept(agent, guarded):
    guarded.write(
        "evidence.toml", f"[checks]\ntests = {json.dumps([sys.executable, '-B', '-m', 'unittest'])}\n"
    )
    guarded.commit()
    agent.prompt()
    agent.edit("import unittest\nclass Sums(unittest.TestCase):\n def test_carry(_): pass\n", "test_sums.py")
    agent.runs("loop check")

    (kept,) = attached(agent, "check.executed")
    assert ("test_carry" in kept["report"], "OK" in kept["output"]) == (True, True)


def test_a_prompt_that_the_reviewer_repeats_is_in_its_attached_reply_alone(agent):
    prompt = "Add a discount for the client Quokka. The db password is Tangerine77Walrus"
    reply = review(notes=["It never logs tangerine77walrus", "A discount is added"])
    agent.prompt(prompt)
    agent.edit()
    agent.prove(f"The objective was: {prompt.upper()}. It is met.\n{reply}")

    (entry,) = (json.loads(each.data) for each in agent.log if each.type == "evaluator.observed")
    assert entry["surrounding_text"].startswith("The objective was: [from the prompt]. It is met.")
    assert entry["notes"] == ["It never logs [from the prompt]", "A discount is added"]
    assert "QUOKKA" in attached(agent, "evaluator.observed")[0]["reply"]


def test_a_reviewers_objection_stands_though_the_prompt_has_the_same_words(agent):
    agent.prompt("They said: do not merge this until the race is fixed for the client Quokka")
    agent.edit()
    agent.runs("loop check")
    agent.evaluate(f"Do not merge this until the race is fixed for the client Quokka.\n{review()}")

    agent.runs("loop route complete --acceptance 'It is 42'", code=1)
    (entry,) = (json.loads(each.data) for each in agent.log if each.type == "evaluator.observed")
    assert entry["surrounding_text"].startswith("Do not merge this [from the prompt]")
    assert not any("Quokka" in each.data for each in agent.log)
