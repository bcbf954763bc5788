"""Keeps each tree's results on this machine, so that a base is seldom run twice. The gate never reads these.

The machine may have changed since, as when a database was started. So any kept results are enough only where
the old tests end as they did. To hold a difference against the change, they have to be this run's. And they
never excuse a failure: how a test failed is not even kept.
"""

import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import msgspec

from ...projections.loops.checks import varying
from ...projections.loops.checks.comparison import SuiteResults, compare
from ...projections.policy.changes import Change
from ...projections.policy.model import PolicyCheck
from .. import home
from ..git import git
from . import observe
from .base import BaseRunner, doubted, is_green
from .observe import ObservedCheck, Streams

MAX_KEPT = 100
_MIN_BASE_SECONDS = 600
_FORM = 1
"""Rises whenever tests are named in another way."""


def run_with_base(
    root: Path,
    change: Change,
    name: str,
    check: PolicyCheck,
    streams: Streams,
    ledger: Path | None,
    *,
    afresh: bool,
    run: str,
) -> tuple[ObservedCheck, SuiteResults | None]:
    """The check's run on the files, and the base's results. `afresh` ignores those that are kept."""
    tree = git(root, "rev-parse", f"{change.base}^{{tree}}") if change.base else ""
    ours = None if afresh else load(root, tree, check, f"run {run}")
    kept = None if afresh else ours or load(root, tree, check)
    observed = observe.run(root, check, streams, base=kept)
    if not observed.results:
        return observed, kept
    if not (change.edits or afresh):
        return observed, observed.results
    seconds = max(_MIN_BASE_SECONDS, 10 * observed.ran.duration_seconds)
    runner = BaseRunner(root, change, seconds, streams[1], ledger)
    if kept and _are_enough(kept, observed.results, is_ours=ours is not None):
        before = kept
    else:
        before = runner.results({name: check})[name]
        for of in (f"run {run}", ""):
            store(root, tree, check, before, of)
        is_unasked = observe.must_go_on(check, before) and not observe.must_go_on(check, kept)
        if observed.ran.exit_code and is_unasked:
            observed = observe.run(root, check, streams, base=before)
    if not (observed.results and varying.may_vary(before, observed.results)):
        return observed, before
    again = load(root, tree, check, "again") if before is kept else None
    if again is None:
        store(root, tree, check, again := runner.again(name, check), "again")
    before, now = varying.steadied(before, again, observed.results)
    return replace(observed, results=now), before


def _are_enough(kept: SuiteResults, now: SuiteResults, *, is_ours: bool) -> bool:
    if kept.problem or (_has_failures(kept) and _has_failures(now)):
        return False
    old = {name: test for name, test in now.tests.items() if name in kept.tests}
    return is_ours or not compare(kept, SuiteResults(old)).shifts


def _has_failures(results: SuiteResults) -> bool:
    return any(test.status == "failed" for test in results.tests.values())


def offer(root: Path, tree: str, check: PolicyCheck, results: SuiteResults) -> None:
    """Today's change is tomorrow's base. Only a clean pass is kept, since a failure may be chance."""
    if is_green(results) and results.tests:
        store(root, tree, check, results)


def load(root: Path, tree: str, check: PolicyCheck, of: str = "") -> SuiteResults | None:
    """`of` tells several results of one tree apart."""
    path = _path(root, tree, check, of)
    with suppress(OSError):
        os.utime(path)  # the least recently used go first
    try:
        return msgspec.json.decode(path.read_bytes(), type=SuiteResults)
    except (OSError, msgspec.DecodeError):
        return None


def store(root: Path, tree: str, check: PolicyCheck, results: SuiteResults, of: str = "") -> None:
    """A sandbox may keep the folder read-only, and then the base is run each time."""
    path = _path(root, tree, check, of)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(msgspec.json.encode(doubted(results)))
        os.replace(file.name, path)
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-MAX_KEPT]:
            old.unlink()


def _path(root: Path, tree: str, check: PolicyCheck, of: str) -> Path:
    checkout = home.checkout_at(root)
    repository = sha256(os.fsencode(checkout.shared if checkout else root)).hexdigest()[:16]
    key = sha256(msgspec.json.encode([_FORM, tree, of, check.run, check.runner, check.report, check.folder]))
    return Path(home.RESULTS).expanduser() / repository / f"{key.hexdigest()[:32]}.json"
