"""Seals a folder of tests: records its hashes and its tests' names, and none of its source."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...errors import Reason, UsageError
from ...formats.files import StrPath
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from .. import git, recording
from .languages.source import Sources
from .runs import implementers_root, shadow_run, verdict_on
from .seal import Seal, read_seal


@dataclass(frozen=True, slots=True)
class Sealed:
    """A suite that was sealed. `seal` is its hash, and `files` and `tests` count what it lists."""

    run: str
    receipt: Receipt
    suite: str
    seal: str
    files: int
    tests: int
    warnings: tuple[Reason, ...]


def seal_suite(
    clerk: Clerk,
    folder: StrPath,
    *,
    runner: str | None = None,
    tests: Iterable[str] = (),
    lists: Iterable[StrPath] = (),
    overlay: bool = False,
    setup: str | None = None,
    suite: str | None = None,
    author: str | dict[str, str] | None = None,
    repo: StrPath = ".",
    run: str | None = None,
    event_id: str | None = None,
) -> Sealed:
    """`tests` are names, and `lists` are files that hold names. Without either, `runner` finds them."""
    from ...projections.shadow.readers.listings import read_names, refuse_files

    seal, ledger = read_seal(Path(folder)), clerk.file
    if ledger and ledger.resolve().is_relative_to(seal.folder):
        raise UsageError(
            f"the ledger lies inside {folder}, and would break its seal. Use --ledger elsewhere."
        )
    names = list(dict.fromkeys((*tests, *(name for path in lists for name in read_names(path, seal.files)))))
    refuse_files(names, seal.files)
    found_by = runner.lower() if runner and not names else None
    base, helpers = _base_of(seal, implementers_root(Path(repo))) if overlay else (None, {})
    if runner:
        names = _found(runner, seal, helpers, names)
    suite, warnings = suite or seal.folder.name, list(_exposures(seal, ledger, Path(repo)))
    data = recording.given(
        suite=suite, hash=seal.digest, author=author, tests=names or None, files=seal.files
    )
    data |= recording.given(found_by=found_by, overlay_on=base, setup=setup)
    run = shadow_run(clerk, "suite.sealed", run, event_id, may_start=True)
    receipt = recording.record(clerk, "suite.sealed", run, data, event_id)
    if verdict := verdict_on(clerk, run):
        warnings += [*verdict.advisory_reasons, *verdict.warnings]
    return Sealed(run, receipt, suite, seal.digest, len(seal.hashes), len(names), tuple(warnings))


def _found(runner: str, seal: Seal, helpers: Sources, given: list[str]) -> list[str]:
    """They are read from the source, since a runner cannot load tests whose code is yet to be written."""
    from ..runners.presets import runner_named
    from .control import SUFFIXES

    preset = runner_named(runner)
    if names := given or list(dict.fromkeys(preset.names(seal.texts(SUFFIXES), helpers))):
        return names
    raise UsageError(
        f"{seal.folder} holds no tests that {runner} would run, by the usual names of files and tests"
    )


def _base_of(seal: Seal, root: Path) -> tuple[str, Sources]:
    """The commit that is checked out, and the code that it has for its tests."""
    from .overlay import overlay_on

    if not (head := git.find_commit(root, "HEAD")):
        raise UsageError(f"{root} has no commit yet, so there is nothing to lay {seal.folder} over")
    with overlay_on(root, head, seal) as overlay:
        overlay.refuse_mistakes()
        return head, overlay.helpers


def _exposures(seal: Seal, ledger: Path | None, repo: Path) -> Iterator[Reason]:
    root = git.repository_root(repo)
    places = {"suite": (seal.folder, "its source"), "ledger": (ledger, "test names and expected values")}
    for what, (path, secret) in places.items():
        if root and path and path.resolve().is_relative_to(root):
            message = f"the {what} lies inside the repository {root}, where an implementer can read {secret}."
            yield Reason("shadow.within_reach", f"{message} Keep it elsewhere.")
    if root and not seal.folder.is_relative_to(root) and _is_in_history(seal, root):
        message = (
            f"git has every sealed file in {root}, as in a later commit, where an implementer can read it."
        )
        yield Reason("shadow.within_reach", f"{message} Give the implementer a clone that lacks them.")
    if links := seal.unsealed_links():
        message = f"{links[0]} links to a folder elsewhere, whose files the seal does not cover."
        yield Reason("shadow.link_unsealed", f"{message} Copy them in.")


def _is_in_history(seal: Seal, root: Path) -> bool:
    files = [str(file) for path in seal.hashes if "\n" not in path and (file := seal.folder / path).is_file()]
    ids = git.git(root, "hash-object", "--no-filters", "--stdin-paths", stdin="\n".join(files))
    # Unlike `cat-file`, it never has a partial clone fetch what it lacks.
    known = git.git(
        root, "rev-list", "--objects", "--ignore-missing", "--missing=allow-any", "--stdin", stdin=ids
    )
    return bool(ids) and set(ids.split()) <= set(known.split())
