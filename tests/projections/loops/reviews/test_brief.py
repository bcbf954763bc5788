"""The brief always fits, and what matters most is in it. The events are synthetic."""

import random
from dataclasses import replace

from evidence_ledger.projections.loops.reviews.brief import FOR_A_HOOK, compose
from evidence_ledger.projections.loops.status import FindingStatus
from evidence_ledger.projections.policy.changes import Change, Edit
from evidence_ledger.projections.wording.replies import FORM
from support.memory import Memory
from support.policy import made, start

COMMAND = "evidence-ledger loop brief --run r"
LOOP = Memory(start(), made("a")).loop()


def brief(findings=(), prompts=(), files=1, patch="+answer = 42", limit=FOR_A_HOOK):
    found = [
        FindingStatus(f"F{n}", "r", "blocking", text, 1, "standing", None) for n, text in enumerate(findings)
    ]
    edits = tuple(Edit(f"src/package/module_{number}.py", "added", "0") for number in range(files))
    change = Change("0" * 40, "1" * 40, "2" * 64, edits)
    return compose("r", replace(LOOP, all_findings=tuple(found)), prompts, change, patch, limit)


def test_a_small_brief_is_whole_and_has_the_form_and_the_findings_first():
    text = brief(["It leaks"], ["Add a discount", "yes"]).text
    places = [text.index(part) for part in (FORM, "It leaks", "1. Add a discount\n2. yes", "+answer = 42")]
    assert (places == sorted(places), COMMAND in text) == (True, False)


def test_a_large_change_gives_way_to_the_findings_and_the_prompts():
    prompts = [f"Add a discount. {'Some detail. ' * 300}Reject values over 100.", "yes, go ahead"]
    given = ([f"It leaks {'a lot ' * 100}of memory"], prompts, 200, "+line\n" * 10_000)
    cut, whole = brief(*given).text, brief(*given, limit=None).text
    assert all(part in cut for part in (FORM, COMMAND, *given[0], *prompts, "module_0.py", "more …]"))
    assert (whole.count("module_"), whole.count("+line")) == (200, 10_000)


def test_a_prompt_that_is_too_long_keeps_its_ends_and_crowds_out_no_other():
    text = brief(prompts=["Be brief", f"See this log: {'error ' * 9000} Fix the first.", "And test it"]).text
    assert all(part in text for part in ("Be brief", "See this log", "Fix the first.", "And test it"))


def test_any_brief_fits_and_says_truly_whether_it_has_each_finding():
    chance, seen = random.Random(3), set()

    def texts():
        sizes = chance.choices([1, 40, 3000], k=chance.choice([0, 1, 5, 30, 120]))
        return [chance.choice("x語😀") * size for size in sizes]

    for _ in range(40):
        findings = texts()
        text, has_all = brief(findings, texts(), chance.choice([0, 3, 900]), "\n".join(texts()))
        assert len(text.encode()) <= FOR_A_HOOK
        assert FORM in text
        assert has_all == all(f"- F{number} (" in text for number in range(len(findings)))
        seen.add(has_all)
    assert seen == {True, False}
