"""Keeps each tree's results on this machine, so that a base is run once. The gate never reads these."""

import os
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from ...projections.loops.checks.comparison import SuiteResults
from ...projections.policy.changes import Change
from ...projections.policy.model import PolicyCheck
from .. import home
from ..git import git
from . import observe
from .base import BaseRunner, is_green
from .observe import ObservedCheck, Streams

MAX_KEPT = 100
_MIN_BASE_SECONDS = 600
_FORM = 1
"""Rises whenever tests are named, or failures digested, in another way."""


def run_with_base(
    root: Path,
    change: Change,
    name: str,
    check: PolicyCheck,
    streams: Streams,
    ledger: Path | None,
    *,
    afresh: bool,
) -> tuple[ObservedCheck, SuiteResults | None]:
    """The check's run on the files, and the base's results. `afresh` ignores those that are kept."""
    tree = git(root, "rev-parse", f"{change.base}^{{tree}}") if change.base else None
    before = load(root, tree, check) if tree and not afresh else None
    observed = observe.run(root, check, streams, base=before)
    if before or not observed.results:
        return observed, before
    if not (change.edits or afresh):
        return observed, observed.results
    seconds = max(_MIN_BASE_SECONDS, 10 * observed.ran.duration_seconds)
    before = BaseRunner(root, change, seconds, streams[1], ledger).results({name: check})[name]
    if tree:
        store(root, tree, check, before)
    if observed.ran.exit_code and observe.must_go_on(check, before):
        observed = observe.run(root, check, streams, base=before)
    return observed, before


def offer(root: Path, tree: str, check: PolicyCheck, results: SuiteResults) -> None:
    """Today's change is tomorrow's base. Only a clean pass is kept, since a failure may be chance."""
    if is_green(results) and results.tests and not _path(root, tree, check).exists():
        store(root, tree, check, results)


def load(root: Path, tree: str, check: PolicyCheck) -> SuiteResults | None:
    path = _path(root, tree, check)
    with suppress(OSError):
        os.utime(path)  # the least recently used go first
    try:
        return msgspec.json.decode(path.read_bytes(), type=SuiteResults)
    except (OSError, msgspec.DecodeError):
        return None


def store(root: Path, tree: str, check: PolicyCheck, results: SuiteResults) -> None:
    """A sandbox may keep the folder read-only, and then the base is run each time."""
    path = _path(root, tree, check)
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(msgspec.json.encode(results))
        os.replace(file.name, path)
        for old in sorted(path.parent.iterdir(), key=os.path.getmtime)[:-MAX_KEPT]:
            old.unlink()


def _path(root: Path, tree: str, check: PolicyCheck) -> Path:
    checkout = home.checkout_at(root)
    repository = sha256(os.fsencode(checkout.shared if checkout else root)).hexdigest()[:16]
    key = sha256(msgspec.json.encode([_FORM, tree, check.run, check.runner, check.report, check.folder]))
    return Path(home.STATE).expanduser() / "test-results" / repository / f"{key.hexdigest()[:32]}.json"
