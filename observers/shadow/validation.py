"""Runs one sealed suite on a commit, and reports what happened without a line of the suite's source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ...errors import UsageError
from ...projections.shadow.readers.cases import Case, TestReport, report_of
from .authorship import Authorship
from .control import DATA, SUFFIXES, Controlled, Tests, control
from .seal import Seal
from .secrecy import Secrets
from .trial import SuiteTrial, Validation, run_trial


@dataclass(frozen=True, slots=True)
class ObservedExecution:
    report: TestReport
    own: tuple[Case, ...]
    """The commit's own tests, which the command ran too."""
    control: Controlled | None
    was_committed: bool


def observe(how: Validation, seal: Seal, is_listed: bool, log: IO[bytes] | None) -> ObservedExecution:
    sources = seal.texts(SUFFIXES)
    if how.runner and not how.runner.files(sources):
        raise UsageError(f"{seal.folder} holds no file of tests that this runner knows")
    trial = run_trial(how, seal, sources, {}, log)
    tests, secrets = Tests(sources, seal.texts(DATA)), Secrets([seal])
    # A preset runs the sealed files and no others.
    authorship = Authorship(
        [] if how.runner else trial.files, [(trial.into / path).as_posix() for path in seal.hashes]
    )
    # A stand-in's message is part of the trouble that it causes, which is therefore worded anew.
    report = report_of(map(secrets.kept_from, trial.report.cases), trial.report.not_executed)
    own = {case.name: case for case in report.cases if authorship.is_own(case.name)}
    cases = tuple(case for case in report.cases if case.name not in own)
    trouble = _ended_badly(trial.code, how.seconds, trial.unreadable) or report.not_executed
    trouble = trouble or _only_own(cases, own, trial.into)
    if not _is_a_later_complaint(trial, own, is_listed or tests.are_all_among(cases)):
        trouble = trouble or _unexplained(trial.code, cases, own, trial.into)
    trouble = trouble or _set_aside(own, authorship, trial.into)
    if not trouble and trial.rewritten:
        trouble = f"the run rewrote or removed the sealed file {trial.rewritten}"
    trouble = trouble and trouble + _hints(how, trial)

    def rerun(changed: Mapping[str, str] | None) -> tuple[Sequence[Case], bool]:
        again = run_trial(how, seal, sources, changed)
        is_whole = again.code == 0 and not (again.unreadable or again.report.not_executed)
        return again.report.cases, is_whole and all(case.status == "passed" for case in again.report.cases)

    controlled = None if trouble else control(tests, trial.namesakes, cases, rerun)
    return ObservedExecution(TestReport(cases, trouble), tuple(own.values()), controlled, trial.was_committed)


def _hints(how: Validation, trial: SuiteTrial) -> str:
    if trial.set_aside and not how.into:
        return f". The commit's own files in {trial.into} were left out; --into shares a folder"
    if trial.report.cases and not trial.unreadable:
        return ""
    return ". Its --log shows why" + ("" if how.runner else ". Its workspace holds only what is committed")


def _is_a_later_complaint(trial: SuiteTrial, own: dict[str, Case], shows_gaps: bool) -> bool:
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


def _only_own(cases: Sequence[Case], own: dict[str, Case], into: Path) -> str | None:
    if cases or not own:
        return None
    return (
        f"the command ran only the commit's own tests, such as {next(iter(own))[:80]}. "
        f"It has to run {into}, and name tests from the top"
    )


def _unexplained(code: int | None, cases: Sequence[Case], own: dict[str, Case], into: Path) -> str | None:
    """A runner that stops at one of the commit's own failures leaves the rest of the suite out."""
    if not code or any(case.status not in ("passed", "skipped") for case in cases):
        return None
    if own:
        return f"the command exited with {code}, though no sealed test failed. It should run only {into}"
    return f"the command exited with {code}, though its report shows no failure"


def _set_aside(own: dict[str, Case], authorship: Authorship, into: Path) -> str | None:
    """Setting a test aside must never lower the score, whatever the command's exit code."""
    for name, case in own.items():
        if case.status != "passed" and (case.status != "skipped" or authorship.may_be_sealed(name)):
            return (
                f"{name[:80]} did not pass, and reads as one of the commit's own tests. "
                f"The command should run only {into}, and name tests from the top"
            )
    return None
