"""Whether a change still holds the edit that a finding faulted.

It does if it adds at least half of the lines that the edit added to one file, or deletes half of those that
it deleted. Where the lines went to another file, it takes three quarters of them, and at least three.

Lines count as deleted if at most half as many take their place. A binary or huge file is one line.
Lines that an earlier run in the worktree completed with are not the edit's. If it only deleted some of those,
it is gone once most of them are back.
"""

from collections.abc import Iterator

from ...policy.changes import Change
from ...policy.substance import WIDTH, Line

_COMPARED = 20
"""A long edit is known by so many of its longest lines, since each has a place in the index."""
_FEWEST_MOVED = 3


def lines(change: Change) -> set[Line]:
    """All that it holds. A whole edit is a line too, which is all that is known of one with no substance."""
    return _of_edits(change) | _of_substance(change)


def holds(held: set[Line], faulted: Change) -> bool:
    dropped = faulted.substance.dropped if faulted.substance else ()
    if 2 * sum((piece.path, piece.digests) in held for piece in dropped) > len(dropped):
        return False  # its edit was to delete reviewed lines, and they are back
    anywhere = {line for _, line in held}
    for path, piece in _pieces(faulted):
        here, moved = sum((path, line) in held for line in piece), len(anywhere.intersection(piece))
        if 2 * here >= len(piece) or (moved >= _FEWEST_MOVED and 4 * moved >= 3 * len(piece)):
            return True
    return False


def keys(faulted: Change) -> set[str]:
    """Any change that holds it has one of these lines. They are its longest, which few others share."""
    return {line for _, piece in _pieces(faulted) for line in piece[: len(piece) // 2 + 1]}


def undoes(change: Change, faulted: Change, mended: Change) -> bool:
    """Whether it has all back that the fix took away, or else lacks the fix with nothing in its place."""
    three = (faulted, mended, change)
    for marks in (_of_edits, _of_substance) if all(each.substance for each in three) else (_of_edits,):
        before, after, now = map(marks, three)
        taken, fixed = before - after, {path for path, _ in after - before}
        is_bare = before <= now and all(line in before for line in now if line[0] in fixed)
        if taken <= now if taken else before and fixed and is_bare:
            return True
    return False


def _pieces(faulted: Change) -> Iterator[tuple[str, list[str]]]:
    """What an earlier run completed with is not this edit's, unless there is nothing else."""
    if faulted.substance is None:
        yield from ((path, [line]) for path, line in _of_edits(faulted))
        return
    pieces = faulted.substance.pieces
    new = [(it.path, own) for it in pieces if (own := it.lines[: max(0, len(it.lines) - it.reviewed)])]
    yield from ((path, own[:_COMPARED]) for path, own in new or [(it.path, it.lines) for it in pieces])


def _of_edits(change: Change) -> set[Line]:
    return {(edit.path, edit.digest[:WIDTH]) for edit in change.edits}


def _of_substance(change: Change) -> set[Line]:
    return change.substance.lines if change.substance else set()
