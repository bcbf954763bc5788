"""What is left of a change, once its reviews are added up.

The reviews are replayed on the base, each one whole, as git would merge them. A file is **left** if it then
differs from the change's own, or if it did not merge. So a reviewed edit that the change lacks is left too.

Any selection of reviews that count, in any order, gives files in which every edit was reviewed. So the search
for the best selection can only err by leaving too much.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from ..policy import changes
from ..policy.changes import ABSENT, Change, Edit, ReplayedEdit
from ..policy.model import FILE, Policy
from .facts import Cover, Sum

_SPARE_TRIES = 16
"""How many selections are added to, beyond one for each review."""
_Steps = tuple[ReplayedEdit, ...]


class FileVersions:
    """What the replay asks of git. This one stands in where there is no repository, and knows nothing."""

    def on_base(self, step: ReplayedEdit) -> str:
        """The base's version of a file that the change does not edit."""
        return step.old

    def has(self, version: str) -> bool:
        return False

    def merged(self, step: ReplayedEdit, onto: str, guess: str) -> str | None:
        """`onto` with the step's edit, or None on a conflict. `guess` is what that may well be."""
        return None

    def renamed(self, since: str | None, path: str) -> str:
        """The name that the base has given the file since that commit."""
        return path

    def landed(self, since: str | None, steps: Sequence[ReplayedEdit]) -> set[str]:
        """The files in which the base has had these edits since the commit `since`, be they gone again."""
        return set()

    def distance(self, version: str, other: str) -> int | None:
        """How many lines only one of them has. None if either is not at hand."""
        return None


class _Option(NamedTuple):
    cover: Cover
    steps: _Steps
    rests_on: frozenset[str]


class _Selection(NamedTuple):
    options: tuple[_Option, ...]
    steps: Mapping[str, _Steps]
    left: Mapping[str, str | None]
    """What the reviews make of each file that is left."""
    is_clear: bool
    rank: tuple[int, ...]
    """Lowest is best."""


def add_up(change: Change, covers: Sequence[Cover], policy: Policy, files: FileVersions | None = None) -> Sum:
    """The selection of `covers` that leaves least. People and bots come first, since they need no run."""
    replay = _Replay(change, policy, files or FileVersions())
    counting = _counting(covers)
    if not (policy.is_set and policy.review.carry):
        counting = [it for it in counting if _is_uncarried(it.change, change)]
    options = [
        option for cover in counting if cover.kind != "run" for option in replay.options(cover, covers)
    ]
    best = replay.best(options)
    if not best.is_clear:
        options += (it for cover in counting if cover.kind == "run" for it in replay.options(cover, covers))
        best = replay.best(options)
    chosen = {option.steps for option in best.options}
    return Sum(
        tuple(option.cover for option in best.options),
        dict(sorted(best.left.items())),
        best.is_clear,
        tuple(option.cover for option in options if option.steps in chosen),
        tuple(_beneath([option.cover for option in best.options], counting)),
    )


def _counting(covers: Sequence[Cover]) -> list[Cover]:
    """A review of what changed since others counts only while those do."""
    ids: set[str] = set()
    while more := {it.change.id for it in covers if ids.issuperset(it.after)} - ids:
        ids |= more
    counting = (cover for cover in dict.fromkeys(covers) if ids.issuperset(cover.after))
    return sorted(counting, key=lambda cover: (cover.kind, len(cover.after), cover.by))


def _is_uncarried(reviewed: Change, change: Change) -> bool:
    return reviewed.tree == change.tree or (reviewed.base == change.base and bool(reviewed.versions))


def _beneath(tops: Sequence[Cover], covers: Sequence[Cover]) -> list[Cover]:
    """The covers that these rest on, however indirectly."""
    found = list(tops)
    for each in found:
        found += [it for it in covers if it.change.id in each.after and it not in found]
    return found[len(tops) :]


class _Replay:
    def __init__(self, change: Change, policy: Policy, files: FileVersions) -> None:
        self._change, self._policy, self._files = change, policy, files
        self._own = {step.path: step for step in changes.steps(change)}
        self._edits = {edit.path: edit for edit in change.edits}
        self._version = cache(self._replayed)

    def options(self, cover: Cover, covers: Sequence[Cover]) -> Iterator[_Option]:
        """All of its change. Or, once the base has the reviews that it rests on, what it was shown."""
        beneath = _beneath([cover], covers)
        ids = frozenset(it.change.id for it in beneath)
        yield _Option(cover, self._pending(cover.change), ids)
        earlier = (it.change for it in beneath if it.change.id in cover.after)
        if cover.shown and not any(not each.versions or self._pending(each) for each in earlier):
            yield _Option(cover, self._pending(cover.shown), ids)

    def best(self, options: Sequence[_Option]) -> _Selection:
        """Adds one review at a time to the best selection that has not been added to yet."""
        untried = [self._selection((), {})]
        found, seen = list(untried), set[frozenset[tuple[str, _Steps]]]()
        for _ in range(len(options) + _SPARE_TRIES):
            tried = untried.pop(untried.index(min(untried, key=lambda each: each.rank)))
            for option in (it for it in options if _may_add(tried, it)):
                steps = {**tried.steps}
                steps.update((it.path, _joined(steps.get(it.path, ()), it)) for it in option.steps)
                if (key := frozenset(steps.items())) not in seen:
                    seen.add(key)
                    untried.append(self._selection((*tried.options, option), steps))
                    found.append(untried[-1])
            if not untried or any(each.is_clear for each in found):
                break
        least = min(each.rank[:3] for each in found)
        ties = [each for each in found if each.rank[:3] == least]
        if len(ties) == 1 or ties[0].is_clear:
            return min(ties, key=lambda each: each.rank)
        return min(ties, key=lambda each: (self._lines_left(each), len(each.options)))

    def _pending(self, reviewed: Change) -> _Steps:
        """Its edits, without those that the base has had. So a revert is not undone on an old review."""
        change = self._change
        if reviewed.versions:
            steps = changes.steps(reviewed)
        elif reviewed.id == change.id or (reviewed.base, reviewed.tree) == (change.base, change.tree):
            steps = (*self._own.values(),)  # with no list of versions, it covers this very change or nothing
        else:
            return ()
        steps = self._not_landed(reviewed.base, steps)
        followed = tuple(self._followed(reviewed.base, step) for step in steps)
        return steps if followed == steps else self._not_landed(reviewed.base, followed)

    def _not_landed(self, since: str | None, steps: _Steps) -> _Steps:
        steps = tuple(step for step in steps if self._on_base(step) != step.new)
        landed = self._files.landed(since, steps)
        return tuple(step for step in steps if step.path not in landed)

    def _followed(self, since: str | None, step: ReplayedEdit) -> ReplayedEdit:
        """To its file's new name, unless an edit there takes more than this one did."""
        if step.old == ABSENT or self._on_base(step) != ABSENT:
            return step
        old, new = (Edit(path, "modified", "") for path in (step.path, self._files.renamed(since, step.path)))
        was_asked = changes.is_protected(self._policy, old) and not changes.is_reviewer(self._policy, new)
        is_free = new.path != FILE and (was_asked or not changes.is_guarded(self._policy, new))
        return step._replace(path=new.path) if is_free else step

    def _selection(self, options: tuple[_Option, ...], steps: Mapping[str, _Steps]) -> _Selection:
        left: dict[str, str | None] = {path: own.old for path, own in self._own.items() if path not in steps}
        for path, each in steps.items():
            if (version := self._version(each)) != self._in_change(each[0]):
                left[path] = version
        edits = tuple(Edit(path, self._status(path, version), "") for path, version in left.items())
        rest = Change(None, "", "", edits, 0 if options else self._change.unlisted)
        is_clear = (bool(options) and not left) or changes.is_exempt(self._policy, rest)
        merges = sum(len(each) - (each[0].old == self._on_base(each[0])) for each in steps.values())
        elsewhere = sum(it.cover.change.tree != self._change.tree for it in options[-1:])
        rank = (
            not is_clear,
            len(left.keys() & self._own.keys()),
            len(left),
            merges,
            elsewhere,
            -len(options),
        )
        return _Selection(options, steps, left, is_clear, rank)

    def _replayed(self, steps: _Steps) -> str | None:
        """The version that these edits make of the base's."""
        version: str | None = self._on_base(steps[0])
        for step, guess in zip(
            steps, (*(it.old for it in steps[1:]), self._in_change(steps[0])), strict=True
        ):
            own = self._own.get(step.path)
            if version in (step.old, step.new):
                version = step.new
            elif version is not None and self._files.has(step.old):
                version = self._files.merged(step, version, guess)
            else:  # with nothing to merge from, only the same hunks in the same context will do
                version = own.new if own and (own.old, own.digest) == (version, step.digest) else None
        return version

    def _lines_left(self, selection: _Selection) -> int:
        def lines(path: str, version: str | None) -> int:
            if (own := self._own.get(path)) is None:
                return 0
            known = None if version is None else self._files.distance(version, own.new)
            return (self._files.distance(own.old, own.new) or 0) if known is None else known

        return sum(lines(*each) for each in selection.left.items())

    def _status(self, path: str, reviewed: str | None) -> Literal["added", "modified"]:
        """A new file may be free where an edit is protected, so it has to be new to the reviews too."""
        is_new = path in self._edits and self._edits[path].status == "added" and reviewed == ABSENT
        return "added" if is_new else "modified"

    def _on_base(self, step: ReplayedEdit) -> str:
        return own.old if (own := self._own.get(step.path)) else self._files.on_base(step)

    def _in_change(self, step: ReplayedEdit) -> str:
        return own.new if (own := self._own.get(step.path)) else self._files.on_base(step)


def _may_add(selection: _Selection, option: _Option) -> bool:
    """It has to edit a file that is left. A review holds the edits of those that it rests on already."""
    return any(step.path in selection.left for step in option.steps) and not any(
        it.cover is option.cover
        or it.cover.change.id in option.rests_on
        or option.cover.change.id in it.rests_on
        for it in selection.options
    )


def _joined(steps: _Steps, step: ReplayedEdit) -> _Steps:
    """An edit that starts where the last one ended is one with it, so the version between is never needed."""
    if steps and steps[-1].new == step.old:
        return (*steps[:-1], ReplayedEdit(step.path, steps[-1].old, step.new, ""))
    return (*steps, step)
