"""What the rules make of the English in one synthetic event."""

from evidence_ledger.projections import engine
from support.loops import findings, goal, output
from support.memory import Memory


def reviewed(data, rules=engine.RULES):
    """The loop after an evaluation that finds nothing and passes its check, but for `data`."""
    review = findings()
    review["data"] |= data
    return Memory(goal(), output(checks=[]), review, rules=rules).loop()


def messages(loop):
    """All that the loop's verdict says against it."""
    return " ".join(reason.message for reason in (*loop.reasons, *loop.warnings))


def claimed(checks, rules=engine.RULES):
    """The checks of an output, as they were read."""
    return Memory(goal(), output(checks=checks), rules=rules).loop().checks


def verdicts_of(results, rules=engine.RULES):
    """How each of these results reads, when one output claims them all."""
    checks = [{"name": f"check {number}", "result": result} for number, result in enumerate(results)]
    return [check.result for check in claimed(checks, rules)]
