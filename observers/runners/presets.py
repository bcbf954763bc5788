"""The runners, by name."""

from ...errors import UsageError
from ...projections.policy.model import RUNNERS
from .cargo import CARGO
from .go import GO
from .javascript import JEST, MOCHA, NODE, VITEST
from .launch import Runner
from .python import PYTEST, UNITTEST

_PRESETS = dict(zip(RUNNERS, (PYTEST, UNITTEST, JEST, VITEST, MOCHA, NODE, GO, CARGO), strict=True))


def runner_named(name: str) -> Runner:
    if runner := _PRESETS.get(name.lower()):
        return runner
    raise UsageError(f"{name!r} is not a runner. Use one of {', '.join(RUNNERS)}.")
