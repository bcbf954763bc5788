"""No verdict depends on this Python's version of Unicode."""

import json
import random
import subprocess
import unicodedata
from contextlib import suppress

import pytest

from evidence_ledger import Malformed, Refused
from evidence_ledger.formats import unicode
from evidence_ledger.projections import engine
from support import loops, random_events
from support.memory import Memory
from support.runners import installed

MARK, LETTER, DIGIT, FACE, CAPITAL = NEWER = "\u0ece\U00031350\U00011f51\U0001fae8\U00010d50"
"""From Unicode 15, and the last from 16."""


def test_every_character_that_this_python_lacks_is_newer():
    letters = (chr(code) for code in range(0x40000) if unicodedata.category(chr(code)) == "Cn")
    assert unicode.without_newer("".join(letters) + NEWER + "é✅") == "é✅"


def test_a_newer_character_has_no_other_case_and_is_always_spelled_out():
    assert unicode.same_name(f" STRAßE  {CAPITAL}É") == f"strasse {CAPITAL}é"
    assert unicode.spelled(f"é{MARK}{FACE}") == "'é\\u0ece\\U0001fae8'"


@pytest.mark.parametrize("letter", NEWER, ids=ascii)
def test_a_newer_character_hides_no_failure(letter):
    sent = loops.output(checks=[{"name": "tests", "result": f"fa{letter}iled"}])
    assert Memory(loops.goal(), sent, loops.findings()).lacks() == ["loop.failed_check"]


def sprinkled(value, rng):
    if isinstance(value, str) and rng.random() < 0.3:
        at = rng.randint(0, len(value))
        return value[:at] + rng.choice(NEWER) + value[at:]
    if isinstance(value, dict):
        return {key: sprinkled(member, rng) for key, member in value.items()}
    return [sprinkled(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.slow
@pytest.mark.parametrize("rules", range(2, engine.RULES + 1))
def test_a_ledger_full_of_them_has_the_same_verdicts_on_another_python(ledger, tmp_path, monkeypatch, rules):
    program = installed("evidence-ledger-on-3.13")
    monkeypatch.setattr(engine, "RULES", rules)
    rng = random.Random(rules)
    for number in range(3000):
        run = f"run{number // 20}"
        event = random_events.loop_event(rng, run) if number % 4 else random_events.any_event(rng)
        prose = {"notes": "Do not merge.", "status": "rejected"} if "findings" in event["data"] else {}
        with suppress(Refused, Malformed):
            ledger.append(event | {"data": sprinkled(event["data"] | (prose if number % 3 else {}), rng)})

    other = [program, "--ledger", tmp_path / "evidence.db"]
    answer = json.loads(subprocess.run([*other, "replay", "--json"], capture_output=True).stdout)

    assert (answer["reasons"], answer.get("warnings")) == ([], [])
    assert "claim.projections" in [claim["code"] for claim in answer["shown"]]
    assert answer["entries"] > 1000
