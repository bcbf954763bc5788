"""What a hook tells an agent that it sends back. Each command stands on a line of its own."""

import shlex
from collections.abc import Sequence

from ...projections.loops.stops.advice import Advice, NextStep
from ...projections.loops.stops.turns import NOT_PROVEN
from .. import terminal

Steps = Sequence[tuple[str, str]]

_BLOCKED = ("If you cannot finish, or need the user, say so:", "route blocked{0} --note 'WHY'")
_HOPELESS = ("This loop cannot complete. End it, and tell the user why:", "route blocked{0} --note 'WHY'")
_BRING = "Next, if you made that work, bring it into this worktree and prove it, or else undo it."

_STEPS: dict[NextStep, Steps] = {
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
    "bring": [(f"{_BRING} If it is not yours, or has to stay, leave it alone and tell the user.", "")],
    "bring or block": [(_BRING, ""), _BLOCKED],
    "fetch": [("Next, run that command.", "")],
    "retry": [
        ("Next, run the checks, and go on from there. If the ledger still fails, tell the user:", "check{0}")
    ],
    "record output": [
        ("Next, when the work is done, run each check through the ledger:", "check NAME{0} -- COMMAND"),
        (
            "Then record the generator's output:",
            "generator{0} --actor GENERATOR --summary 'WHAT WAS DONE' --artifact PATH",
        ),
        _BLOCKED,
    ],
    "record review": [
        (
            "Next, have a separate agent evaluate the output, or wait for the one that is running. "
            "Record its findings as they are, with --blocking TEXT or --important TEXT for each:",
            "evaluator{0} --actor EVALUATOR --check NAME=RESULT",
        ),
        _BLOCKED,
    ],
    "continue": [("Next, start another round, and resolve these in it:", "route continue{0}"), _BLOCKED],
}


def text_of(advice: Advice, ledger_words: list[str]) -> str:
    words = [*(["--run", advice.run] if advice.run else ()), *ledger_words]
    where = f" {shlex.join(words)}" if words else ""
    lines = [NOT_PROVEN]
    lines += (f"- {reason.code}: {reason.message}" for reason in advice.reasons)
    for sentence, command in _STEPS[advice.step]:
        lines += ("", sentence.format(where, advice.evaluator))
        lines += [f"  evidence-ledger loop {command.format(where)}"] if command else []
    return "\n".join(map(terminal.plain, lines))


def notice_of(advice: Advice) -> str:
    """For the user of an agent that ends with unproven work."""
    places = (f" {reason.message}" for reason in advice.reasons if reason.code.startswith("hook."))
    said = f"evidence-ledger: this work is not proven: {advice.why}.{''.join(places)}"
    return terminal.plain(f"{said} `evidence-ledger status` says more.")
