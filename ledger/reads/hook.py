"""The stop hook's one question. The answer shows nothing of sealed tests."""

from ...projections.loops import hook
from ...projections.loops.hook import Answer
from ...projections.loops.records import LOOPS
from ..reading import Reading


def stop_answer(
    reading: Reading,
    run: str | None = None,
    sessions: list[str] | None = None,
    waiting: bool = False,
    continued: bool = False,
) -> Answer:
    """Whether the agent of a run, or the one known by these session ids, may stop."""
    if run is None:
        active = reading.records(LOOPS, {"status": "active"})
        found = hook.whose_run(reading, active, sessions or (), reading.latest_run())
        if isinstance(found, Answer):
            return found
        run = found
    return hook.answer(reading, run, waiting=waiting, continued=continued)
