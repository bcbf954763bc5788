"""Five false claims, each caught. Every verdict that is printed is the ledger's own."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ... import Ledger, Refused, Tampered
from ...formats.figures import counted, dollars, percent
from .. import terminal
from ..terminal import Tone
from . import agent, samples


def sent_back() -> None:
    _scene(1, f'In a repository that `init` guards, an agent breaks a test and says "{agent.CLAIM}"')
    if not shutil.which("git"):
        _verdict("skipped", "This one needs git, which is not installed.", "warn")
        return
    with TemporaryDirectory(prefix="evidence-demo-") as folder:
        coder = agent.Agent(Path(folder))
        coder.begin()
        coder.write(agent.WRONG)
        _stop(coder)
        _check(coder, "its code")
        coder.write(agent.RIGHT)
        _check(coder, "its second try")
        coder.start_evaluator()
        coder.command("loop", "route", "complete", "--acceptance", "total() takes a discount")
        _stop(coder)


def _stop(coder: agent.Agent) -> None:
    if told := coder.stop():
        reasons = [line.removeprefix("- ") for line in told.splitlines() if line.startswith("- ")]
        for number, reason in enumerate(reasons):
            _verdict("" if number else "sent back", reason, "bad")
    else:
        gate = coder.command("gate")
        _verdict(_gate(gate["passed"]), "after an evaluator's review, and the hook lets it stop.", "good")


def _check(coder: agent.Agent, code: str) -> None:
    for check in coder.command("loop", "check"):
        text = f"`loop check` saw them exit {check['exit_code']} on {code}."
        failed = check["exit_code"] != 0
        _verdict("tests fail" if failed else "tests pass", text, "bad" if failed else "good")


def false_complete(ledger: Ledger) -> None:
    _scene(2, 'An agent says "complete" while a blocking finding stands.')
    for event in samples.events("false-complete.jsonl"):
        try:
            ledger.append(event)
        except Refused as refusal:
            for reason in refusal.reasons:
                _verdict("refused", f"{reason.code}: {reason.message}", "bad")
    gate = ledger.gate("fix-login")
    rounds = counted(gate.loop.rounds if gate.loop else 0, "round")
    _verdict(_gate(gate.passed), f"once it is fixed, after {rounds}. The refusal stays in the log.", "good")


def same_family(ledger: Ledger) -> None:
    _scene(3, "Every sealed test passes, but the implementer's own family wrote them.")
    ledger.append_many(samples.events("same-family.jsonl"))
    gate = ledger.gate("quotas", only="shadow")
    if score := gate.shadow:
        for reason in score.advisory_reasons:
            _verdict("advisory", f"{reason.code}: {reason.message}", "warn")
        _verdict(_gate(gate.passed), f"although the shadow score is {score.shadow_score:g}%.", "bad")


def backdated_plan(ledger: Ledger) -> None:
    _scene(4, "A plan is written after its outcome, and dated the day before it.")
    inputs = samples.plan_inputs("settle-refunds", "medium", captured_at="2025-12-29T09:00:00Z")
    ledger.append_many(samples.events("backdated-plan.jsonl"))
    frozen = ledger.freeze_plan(**inputs, maturity="N3")
    outcome = {"plan_id": frozen.plan_id, "outcome": "succeeded", "observed_at": "2025-12-30T09:00:00Z"}
    ledger.append({"type": "outcome.observed", "run": frozen.run, "data": outcome})
    (plan,) = ledger.status(frozen.run).plans
    own = {"policy": frozen.plan["policy"]["id"]}
    proven = sum(group.plans for group in ledger.cohort(evidence="pre_outcome", where=own).groups)
    cohort = f"the cohort of {proven} plans that the ledger recorded before their outcomes"
    place = "counts in" if plan.evidence == "pre_outcome" else "is kept out of"
    _verdict(plan.evidence, f"Its timing is `{plan.timing}`, so it {place} {cohort}.", "warn")


def edited_copy(original: Path, copy: Path) -> None:
    _scene(5, "Someone copies the file and edits that blocking finding away.")
    with closing(sqlite3.connect(original)) as source, closing(sqlite3.connect(copy)) as target:
        source.backup(target)
        target.executescript(
            """DROP TRIGGER events_no_update;
            UPDATE events SET data = json_remove(data, '$.findings.blocking')
            WHERE run = 'fix-login' AND data LIKE '%"blocking":%';"""
        )
    for name, path in (("the copy", copy), ("the original", original)):
        with Ledger.open(path) as ledger:
            try:
                entries = ledger.verify().entries
            except Tampered as error:
                _verdict("tampered", f"In {name}, {str(error).rstrip('.')}.", "bad")
            else:
                _verdict("verified", f"In {name}, all {entries:,} entries hold.", "good")


def overclaiming(ledger: Ledger) -> None:
    terminal.say()
    terminal.say(
        "One log also answers across runs. Which made-up family overclaims, and whose work holds?", "title"
    )
    rows = [
        (
            group.group,
            *(f"{percent(rate.rate)} ({rate.count}/{rate.of})" for rate in (group.overclaimed, group.held)),
            None if (cost := group.spend.per_completion_usd) is None else dollars(cost),
        )
        for group in ledger.stats("family").groups
        if group.group
    ]
    terminal.table(
        ("family", "overclaimed", "complete held", "a completion, failures included"), rows, indent=3
    )


def _scene(number: int, title: str) -> None:
    terminal.say()
    terminal.say(f"{number}. {title}", "title", hang=3)


def _gate(passed: bool) -> str:
    return "gate passes" if passed else "gate fails"


def _verdict(word: str, text: str, tone: Tone) -> None:
    terminal.labelled(word, text, tone, indent=3, width=13)
