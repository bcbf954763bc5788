"""What the ledger's reviews leave of the files here: for an evaluator's brief, and for the stop hook."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from ...errors import Denied, NotFound, UsageError
from ...ledger.clerk import Clerk
from ...ledger.reads import attachments, gates
from ...ledger.reads.gates import KnownCovers
from ...projections.gate.facts import Facts, Sum
from ...projections.gate.left import add_up
from ...projections.gate.request import GateRequest
from ...projections.policy.changes import ABSENT, MAX_LISTED, Change, steps
from ...projections.policy.model import Policy
from ..git import changes, find_commit
from ..git.versions import GitFiles
from ..merge.left import with_sum

_MAX_RECOVERED_RUNS = 5
_MAX_RECOVERED_FILES = 50


class Unreviewed(NamedTuple):
    """The part of a change that no review covers."""

    after: tuple[str, ...]
    """The ids of the changes that were reviewed."""
    change: Change
    patch: str
    left_out: tuple[str, ...]
    """The files whose reviewed edits the change no longer has."""
    settled: tuple[str, ...]
    """The concerns of checks that those reviews settled."""


def is_covered(clerk: Clerk, root: Path, policy: Policy, change: Change) -> bool:
    """Whether the gate would pass the files as they are, once the required checks had run."""
    reviews, total = _added_up(clerk, root, policy, change)
    if not total.is_clear or reviews.has_failed_check:
        return False
    if all(cover.kind != "run" for cover in total.covers):
        return True
    # Findings go by its lines, which most stops never have to read.
    change = changes.change(root, change.base, clerk.file, with_substance=True)
    return not clerk.read(gates.reviews, policy=policy, change=change).has_findings


def since_review(clerk: Clerk, root: Path, policy: Policy, change: Change) -> Unreviewed | None:
    """None where an evaluator is to be given everything, since no part is covered, or every part is."""
    if not (policy.is_set and 0 < len(change.edits) <= MAX_LISTED):
        return None
    reviews, total = _added_up(clerk, root, policy, change)
    if not (reviews.covers and total.left):
        return None
    with ExitStack() as stack:
        files = GitFiles(root, change, clerk.file, stack)
        _recover(clerk, root, files, reviews, total.left)
        total = add_up(change, reviews.covers, policy, files)
        if not (total.covers and total.left):
            return None
        # A file that did not merge, or whose reviewed version is gone, is shown from the base.
        reviewed = {step.path: step.new for step in steps(change) if step.path not in total.left}
        reviewed |= {path: it for path, it in total.left.items() if it is not None and files.has(it)}
        index = files.index
        index.tree_of_commit(change.base, clerk.file)
        nothing = f"0 {'0' * len(change.tree)}"
        lines = (
            f"{nothing if it == ABSENT else it}\t{path}\0"
            for path, it in sorted(reviewed.items(), key=lambda each: each[1] != ABSENT)
        )
        index.git("update-index", "-z", "--index-info", stdin="".join(lines))
        tree = index.write_tree()
        rest, patch = (
            changes.between(index, {change.base: tree}, change.tree)[change.base],
            changes.patch(index, tree, change.tree),
        )
    if not 0 < len(rest.edits) <= MAX_LISTED:
        return None
    left_out = tuple(sorted(total.left.keys() - {edit.path for edit in change.edits}))
    runs = (it.by for it in (*total.covers, *total.beneath) if it.kind == "run")
    settled = tuple(sorted({concern for run in runs for concern in reviews.settled[run]}))
    after = tuple(dict.fromkeys(it.change.id for it in total.covers))
    return Unreviewed(after, rest, patch, left_out, settled)


def _added_up(clerk: Clerk, root: Path, policy: Policy, change: Change) -> tuple[KnownCovers, Sum]:
    found = [KnownCovers()]

    def source(_: GateRequest, marks: tuple[str, ...]) -> Facts:
        with suppress(NotFound):  # the ledger is made by its first event
            found.append(clerk.read(gates.reviews, policy=policy, change=change, marks=marks))
        return Facts(covers=found[-1].covers)

    total = with_sum(root, GateRequest(policy, change), source, ledger=clerk.file).sum
    assert total is not None
    return found[-1], total


def _recover(clerk: Clerk, root: Path, files: GitFiles, reviews: KnownCovers, left: Iterable[str]) -> None:
    """Git has nothing of work that was reviewed and not committed. The output's diff brings it back.

    One that was masked, cut short or erased gives another version or none, and the file is shown whole.
    """
    wanted, runs = (
        {*left},
        (cover for cover in reviews.covers if cover.kind == "run" and cover.change.versions),
    )
    for cover in sorted(runs, key=lambda it: -reviews.outputs[it.by])[:_MAX_RECOVERED_RUNS]:
        paths = [it.path for it in steps(cover.change) if it.path in wanted and not files.has(it.new)]
        if not paths or (cover.change.base and not find_commit(root, cover.change.base)):
            continue
        try:
            diff = clerk.read(
                attachments.start, seq=reviews.outputs[cover.by], name="diff", limit=attachments.MAX_START
            )
        except Denied:  # a hook's token may not read
            return
        (files.index.folder / "diff").write_bytes(diff or b"")
        files.index.tree_of_commit(cover.change.base, None)
        for path in paths[:_MAX_RECOVERED_FILES]:
            only = "--include=" + "".join(f"\\{letter}" if letter in "*?[\\" else letter for letter in path)
            with suppress(UsageError):
                files.index.git(
                    "apply", "--cached", "--whitespace=nowarn", only, str(files.index.folder / "diff")
                )
