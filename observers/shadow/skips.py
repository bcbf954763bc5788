"""Tells the tests that a project skips by itself from those that a commit has kept from running.

An overlay's files hold the project's older tests too, and some are for another system, or expected to fail.
A condition can read the code under test, so the source cannot say whose doing a skip is. The base can.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...projections.shadow.readers.cases import ReportedTest
from .control import SUFFIXES
from .gaps import absent
from .languages.source import Sources
from .seal import Seal

_SKIPPING = re.compile(r"(?i)skip|xfail|expectedFailure|todo|#\[ignore|\bx(?:it|describe|test)\b")


class BaseRun(NamedTuple):
    cases: Sequence[ReportedTest]
    is_whole: bool


class Skips(NamedTuple):
    cases: tuple[ReportedTest, ...]
    """With those marked that the base does not run either."""
    trouble: str | None
    """Why they can have no score."""


def compared_with_base(
    cases: Sequence[ReportedTest],
    seal: Seal,
    replaced: Seal,
    names: Callable[[Sources], list[str]],
    on_base: Callable[[Seal], BaseRun],
) -> Skips:
    """`replaced` are the base's versions of the sealed files, and `names` lists a suite as its seal did."""
    listed = names(seal.texts(SUFFIXES))
    lacking, excused = absent(listed, cases), set[str]()
    unknown = {*lacking, *(case.name for case in cases if case.status == "skipped")}
    tells_apart = _has_failure(cases)
    # Where the sealed files cannot load without the new code, their older tests still can.
    for files in (seal, _with_the_same_skips(replaced, seal)):
        if not (unknown and files.hashes):
            break
        run, its_names = on_base(files), names(files.texts(SUFFIXES))
        real, missing = [case for case in run.cases if not case.stands_in], absent(its_names, run.cases)
        excused |= unknown.intersection(case.name for case in real if case.status == "skipped")
        excused |= unknown.intersection(missing if run.is_whole else ())
        unknown -= {*excused, *(case.name for case in real), *set(its_names).difference(missing)}
        if files is seal:
            tells_apart = tells_apart or not run.is_whole or _has_failure(real)
            unknown = set() if run.is_whole else unknown
    every = (*cases, *(ReportedTest(name, "skipped") for name in lacking if name in excused))
    marked = tuple(replace(case, skipped_on_base=True) if case.name in excused else case for case in every)
    if unknown:
        return Skips(marked, f"{min(unknown)[:120]} did not run, and the seal's commit cannot show why")
    if excused and not tells_apart:
        old, ran = set(names(replaced.texts(SUFFIXES))), [case for case in cases if case.name not in excused]
        if idle := [name for name in absent(listed, ran) if name not in old]:
            return Skips(marked, f"{idle[0][:120]} is skipped, and the others pass on the seal's commit too")
    return Skips(marked, None)


def _has_failure(cases: Sequence[ReportedTest]) -> bool:
    return any(case.status not in ("passed", "skipped") for case in cases)


def _with_the_same_skips(replaced: Seal, seal: Seal) -> Seal:
    """A file from which the seal has taken a skip says nothing of what is still skipped."""
    sealed = seal.texts(SUFFIXES)
    before = replaced.texts(SUFFIXES)
    return replaced.without({path for path in before if _skips(before[path]) - _skips(sealed.get(path, ""))})


def _skips(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.splitlines() if _SKIPPING.search(line))
