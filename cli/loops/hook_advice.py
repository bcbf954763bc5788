"""What a hook tells an agent that it sends back. Each command stands on a line of its own."""

import shlex
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...errors import Reason
from .. import terminal

if TYPE_CHECKING:
    from ...projections.loops.stops.advice import Advice
    from ...projections.loops.stops.owner import Answer

Steps = Sequence[tuple[str, str]]

_BLOCKED = ("If you cannot finish, or need the user, say so:", "route blocked{0} --note 'WHY'")
_HOPELESS = ("This loop cannot complete. End it, and tell the user why:", "route blocked{0} --note 'WHY'")

# Under `hook stop` the agent records everything itself.
_RECORDING: dict[str, Steps] = {
    "generator": [
        ("Next, when the work is done, run each check through the ledger:", "check NAME{0} -- COMMAND"),
        (
            "Then record the generator's output:",
            "generator{0} --actor GENERATOR --summary 'WHAT WAS DONE' --artifact PATH",
        ),
        _BLOCKED,
    ],
    "evaluator": [
        (
            "Next, have a separate agent evaluate the output, or wait for the one that is running. "
            "Record its findings as they are, with --blocking TEXT or --important TEXT for each:",
            "evaluator{0} --actor EVALUATOR --check NAME=RESULT",
        ),
        _BLOCKED,
    ],
    "complete": [
        (
            "Next, if the goal is met and no file has changed since the output was recorded:",
            "route complete{0} --acceptance 'CRITERION THAT IS MET'",
        ),
        ("Otherwise, start another round:", "route continue{0}"),
    ],
    "continue": [("Next, start another round, and resolve these in it:", "route continue{0}"), _BLOCKED],
    "blocked": [_HOPELESS],
}

_OBSERVED: dict[str, Steps] = {
    "work": [("Next, do the work that the goal asks for. Then run the checks:", "check{0}"), _BLOCKED],
    "check": [("Next, run the required checks:", "check{0}"), _BLOCKED],
    "any check": [("Next, run a command that tests the change:", "check NAME{0} -- COMMAND"), _BLOCKED],
    "fix": [("Next, fix the cause. Then run the checks again:", "check{0}"), _BLOCKED],
    "subagent": [
        ("Next, start the subagent {1} and wait for it. The ledger records its reply by itself.", ""),
        _BLOCKED,
    ],
    "review": [("Next, have the change reviewed:", "review{0}"), _BLOCKED],
    "complete": [
        ("Next, if the goal is met:", "route complete{0} --acceptance 'WHAT IS NOW TRUE'"),
        _BLOCKED,
    ],
    "blocked": [_HOPELESS],
}


def to_record(answer: "Answer", ledger_words: list[str]) -> str:
    run = answer.run or ""
    lead = f"The work is not proven done. In the evidence ledger's run {shlex.quote(run)}:"
    return _text(lead, answer.reasons, _RECORDING[answer.step or "generator"], ["--run", run, *ledger_words])


def to_prove(advice: "Advice", ledger_words: list[str]) -> str:
    lead = "The work is not proven done, says the evidence ledger:"
    return _text(lead, advice.reasons, _OBSERVED[advice.step], ledger_words, advice.evaluator)


def _text(lead: str, reasons: Iterable[Reason], steps: Steps, words: list[str], evaluator: str = "") -> str:
    where = f" {shlex.join(words)}" if words else ""
    lines = [lead, *(f"- {reason.code}: {reason.message}" for reason in reasons)]
    for advice, command in steps:
        lines += ("", advice.format(where, evaluator))
        lines += [f"  evidence-ledger loop {command.format(where)}"] if command else []
    return "\n".join(map(terminal.plain, lines))
