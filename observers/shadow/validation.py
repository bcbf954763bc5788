"""Runs one sealed suite on a commit, and reports what happened without a line of the suite's source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO

from ...errors import UsageError
from ...projections.quoting import shortlist
from ...projections.shadow.readers.cases import ReportedTest, TestReport, report_of
from ...projections.shadow.seals import SealMatch
from ..runners.presets import runner_named
from .authorship import Authorship
from .control import DATA, STOPS_EARLY, SUFFIXES, ControlResult, Tests, control
from .gaps import gap
from .lacks import with_lacks
from .languages.source import Sources
from .overlay import Overlay, overlay_on
from .seal import Seal
from .secrecy import Secrets
from .skips import BaseRun, Skips, compared_with_base
from .trial import StagedSuite, SuiteTrial, Validation, run_trial


@dataclass(frozen=True, slots=True)
class ObservedExecution:
    report: TestReport
    own: tuple[ReportedTest, ...]
    """The commit's own tests, which the command ran too."""
    control: ControlResult | None
    was_committed: bool
    interpreter: str | None


def observe(how: Validation, seal: Seal, sealed: SealMatch, log: IO[bytes] | None) -> ObservedExecution:
    base, setup = sealed.staging.overlay_on, sealed.staging.setup
    if how.runner and not how.runner.files(seal.texts(SUFFIXES)):
        raise UsageError(f"{seal.folder} holds no file of tests that this runner knows")
    if not base:
        return _observe(how, StagedSuite(seal, setup), sealed, log)
    if how.into:
        raise UsageError(f"{seal.folder} is an overlay, which says where its files go. Leave --into out.")
    with overlay_on(how.root, base, seal) as overlay:
        copies = () if _is_listed_by_hand(sealed) else seal.hashes.keys() - overlay.news.hashes.keys()
        suite = StagedSuite(seal, setup, overlay, overlay.in_doubt(how.commit), copies)
        return _observe(how, suite, sealed, log)


def _is_listed_by_hand(sealed: SealMatch) -> bool:
    return sealed.listed and not sealed.staging.found_by


def _observe(
    how: Validation, suite: StagedSuite, sealed: SealMatch, log: IO[bytes] | None
) -> ObservedExecution:
    seal, overlay, trial = suite.seal, suite.overlay, run_trial(how, suite, {}, log)
    helpers = overlay.helpers if overlay else {}
    tests, secrets = Tests(seal.texts(SUFFIXES), {**helpers, **seal.texts(DATA)}), Secrets([seal])
    # A preset runs the sealed files and no others.
    authorship = Authorship(
        [] if how.runner else trial.files, [(trial.into / path).as_posix() for path in seal.hashes]
    )
    # A stand-in's message is part of the trouble that it causes, which is therefore worded anew.
    report = report_of(map(secrets.kept_from, trial.report.cases), trial.report.not_executed)
    commits = cache(lambda: Tests({**helpers, **trial.namesakes}))

    def is_own(name: str) -> bool:
        """Go's and Rust's names have no file, but the source shows whose test it is."""
        is_open = not (overlay or _is_listed_by_hand(sealed) or tests.source_of(name))
        return authorship.is_own(name) or bool(is_open and tests and commits().source_of(name))

    own = {case.name: case for case in report.cases if is_own(case.name)}
    cases = tuple(case for case in report.cases if case.name not in own)
    trouble = _ended_badly(trial.code, how.seconds, trial.unreadable) or report.not_executed
    trouble = trouble or _only_own(cases, own, trial.into)
    if not _is_a_later_complaint(trial, own, sealed.listed or tests.are_all_among(cases)):
        trouble = trouble or _unexplained(trial.code, cases, own, trial.into)
    trouble = trouble or _set_aside(own, authorship, trial.into)
    if not trouble and trial.rewritten:
        trouble = f"the run rewrote or removed {_whose(trial.rewritten, seal)} {trial.rewritten}"
    if not (trouble or how.runner or _is_listed_by_hand(sealed)):
        trouble = gap(cases, seal.texts(SUFFIXES), helpers, is_listed=sealed.listed)
    trouble = _depends_on_doubt(how, suite, trial, log) or (trouble and trouble + _hints(how, trial))
    scored = with_lacks(cases, how.root, set(trial.files), packages=bool(overlay))
    if overlay and not trouble:
        trouble = _holds_its_own_fix(how, suite, overlay, cases)
    if overlay and not trouble and not _is_listed_by_hand(sealed):
        scored, trouble = _with_skips_explained(how, suite, overlay, sealed.staging.found_by, scored)

    def rerun(changed: Mapping[str, str] | None) -> tuple[Sequence[ReportedTest], bool]:
        again = run_trial(how, suite, changed)
        is_whole = again.code == 0 and _is_whole(again)
        return again.report.cases, is_whole and all(case.status == "passed" for case in again.report.cases)

    controlled = None if trouble else control(tests, commits, cases, rerun)
    if controlled == STOPS_EARLY:
        trouble = "the command stops at a failure, so the control could not try each test. Have it go on"
    return ObservedExecution(
        TestReport(scored, trouble), tuple(own.values()), controlled, trial.was_committed, trial.interpreter
    )


def _is_whole(trial: SuiteTrial) -> bool:
    return not (_ended_badly(trial.code, 0, trial.unreadable) or trial.report.not_executed)


def _whose(path: str, seal: Seal) -> str:
    return "the sealed file" if path in seal.hashes else "the tests' file"


def _depends_on_doubt(
    how: Validation, suite: StagedSuite, trial: SuiteTrial, log: IO[bytes] | None
) -> str | None:
    """If the same tests pass with both versions of some files, it does not matter whose those are."""
    if not suite.reverted:
        return None
    theirs = run_trial(how, replace(suite, seal=suite.seal.without(suite.reverted), reverted=()), {}, log)
    authorship = Authorship([] if how.runner else [*trial.files, *theirs.files], suite.seal.hashes)
    results = (
        {
            (case.name, case.status == "passed")
            for case in each.report.cases
            if not authorship.is_own(case.name)
        }
        for each in (trial, theirs)
    )
    if next(results) == next(results):
        return None
    return (
        "the results depend on an edit to what may be a helper or a setting of the tests, and not code: "
        f"{shortlist(suite.reverted, 3)}"
    )


def _holds_its_own_fix(
    how: Validation, suite: StagedSuite, overlay: Overlay, cases: Sequence[ReportedTest]
) -> str | None:
    """A sealed file that looks like a helper may be the code under test, already mended."""
    if not overlay.hiding:
        return None
    on_base = run_trial(replace(how, commit=overlay.base), replace(suite, reverted=()), {})
    failing = {case.name for case in on_base.report.cases if case.status not in ("passed", "skipped")}
    if not _is_whole(on_base) or any(case.name in failing for case in cases):
        return None
    return (
        "no sealed test fails on the seal's commit, and the overlay changes what may be code: "
        f"{shortlist(overlay.hiding, 3)}"
    )


def _with_skips_explained(
    how: Validation, suite: StagedSuite, overlay: Overlay, found_by: str | None, cases: Sequence[ReportedTest]
) -> Skips:
    def on_base(files: Seal) -> BaseRun:
        if how.runner and not how.runner.files(files.texts(SUFFIXES)):
            return BaseRun((), False)
        trial = run_trial(replace(how, commit=overlay.base), replace(suite, seal=files, reverted=()), {})
        return BaseRun(trial.report.cases, _is_whole(trial))

    def names(sources: Sources) -> list[str]:
        return runner_named(found_by).names(sources, overlay.helpers) if found_by else []

    return compared_with_base(cases, suite.seal, overlay.replaced, names, on_base)


def _hints(how: Validation, trial: SuiteTrial) -> str:
    if trial.set_aside and not how.into:
        return f". The commit's own files in {trial.into} were left out; --into shares a folder"
    if trial.report.cases and not trial.unreadable:
        return ""
    return ". Its --log shows why" + ("" if how.runner else ". Its workspace holds only what is committed")


def _is_a_later_complaint(trial: SuiteTrial, own: dict[str, ReportedTest], shows_gaps: bool) -> bool:
    """Exit code 1 may be for something beside the tests, such as too little coverage.

    It could also hide tests that never ran, unless their absence would show.
    """
    return (
        trial.code == 1 and shows_gaps and all(case.status in ("passed", "skipped") for case in own.values())
    )


def _ended_badly(code: int | None, seconds: float, unreadable: str | None) -> str | None:
    if code is None:
        return f"the command timed out after {seconds:g} seconds"
    if code < 0 or code in (134, 137, 139, 143):  # as a shell reports an abort, a kill or a fault
        return f"the command was ended by signal {-code if code < 0 else code - 128}"
    return unreadable and f"{unreadable} (exit code {code})"


def _only_own(cases: Sequence[ReportedTest], own: dict[str, ReportedTest], into: Path) -> str | None:
    if cases or not own:
        return None
    return (
        f"the command ran only the commit's own tests, such as {next(iter(own))[:80]}. "
        f"It has to run {into}, and name tests from the top"
    )


def _unexplained(
    code: int | None, cases: Sequence[ReportedTest], own: dict[str, ReportedTest], into: Path
) -> str | None:
    """A runner that stops at one of the commit's own failures leaves the rest of the suite out."""
    if not code or any(case.status not in ("passed", "skipped") for case in cases):
        return None
    if own:
        return f"the command exited with {code}, though no sealed test failed. It should run only {into}"
    return f"the command exited with {code}, though its report shows no failure"


def _set_aside(own: dict[str, ReportedTest], authorship: Authorship, into: Path) -> str | None:
    """Setting a test aside must never lower the score, whatever the command's exit code."""
    for name, case in own.items():
        if case.status != "passed" and (case.status != "skipped" or authorship.may_be_sealed(name)):
            return (
                f"{name[:80]} did not pass, and reads as one of the commit's own tests. "
                f"The command should run only {into}, and name tests from the top"
            )
    return None
