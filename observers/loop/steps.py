"""Records a loop's steps with what the ledger sees of the files, for every face.

`folder` is where the work is. Outside a git repository, a step is recorded as it was given. So it is where
`folder` is None, and in every step of a run that was started so.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import LedgerError, NotFound, UsageError
from ...formats.unicode import same_name
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.imports.source import fingerprint, run_name
from ...ledger.write.uploads import Attachments
from ...projections.loops import reads
from ...projections.loops.case import is_git_id
from ...projections.loops.findings import resolutions
from ...projections.loops.reads import OBSERVED_KEYS, LoopContext
from ...projections.loops.reviews.review import review_of
from ...projections.loops.roles import simulation
from ...projections.policy.changes import Change, abridged
from ...projections.policy.model import FILE
from ...projections.quoting import cut
from ...projections.wording.reading import stored_reading
from .. import attached, git, recording
from ..git import changes
from ..git.tree import commit_revision, worktree_revision
from ..recording import Envelope, given
from . import attached_files, checkout

ActorFields = dict[str, str] | None
_EDITED = (
    "the files here are not those of the generator's last output, so `gate --worktree` will fail. "
    "Undo the changes, or have them recorded and evaluated."
)
_UNCOMMITTED = f"{FILE} is not committed, so this run has no policy. Commit it, and start again."
_SHORT_ID = 7
_PATH = re.compile(r"([^\s:*?]+)(:[\d:-]+)?")
"""An artifact that reads as a path, perhaps with a line. A sentence, a pattern or a URL does not."""


@dataclass(frozen=True, slots=True)
class Step:
    """An event that was recorded. `warnings` are for whoever recorded it, and are not in the log."""

    run: str
    receipt: Receipt
    warnings: tuple[str, ...] = ()


def run_for(
    clerk: Clerk,
    folder: Path | None,
    run: str | None,
    event_type: str | None = None,
    event_id: str | None = None,
) -> str:
    """The run that was named, or else the only one that could take this event."""
    return recording.choose_run(
        clerk,
        run,
        event_id,
        lambda: clerk.read(reads.loop_for, event_type=event_type, worktree=worktree_id(folder)),
    )


def context_of(clerk: Clerk, run: str, event_id: str | None = None) -> LoopContext | None:
    """None where there is no such loop. The append then says so, and the refusal is recorded."""
    with suppress(NotFound):
        return clerk.read(reads.loop_context, run=run, event_id=event_id)
    return None


def folder_of(context: LoopContext | None, folder: Path | None) -> Path | None:
    """The folder in which git is asked about this run."""
    return None if context and context.checkout.no_repo else folder


def tree_at(clerk: Clerk, folder: Path | None) -> str | None:
    """The git tree of the files as they are now, or None outside a repository."""
    root = folder and git.repository_root(folder)
    return worktree_revision(root, clerk.file) if root else None


def start(
    clerk: Clerk,
    folder: Path | None,
    objective: str,
    *,
    run: str | None = None,
    base: str | None = None,
    began: str | None = None,
    labels: Mapping[str, str] | None = None,
    simulated: bool = False,
    session: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Step:
    """`began` is the commit where the work began, which is the base if no remote and no `base` gives one."""
    run = recording.choose_run(clerk, run or None, event_id, lambda: _new_name(folder, event_id))
    first = context_of(clerk, run, event_id) if event_id else None
    seen = first.first_try if first else None
    if folder is None and base is not None:
        raise UsageError("a run with no repository has no base. Give one or the other.")
    if seen is None:
        found = folder and checkout.describe(clerk, folder, worktree_id(folder), base, began)
        if found and "policy" not in found:
            with suppress(LedgerError):  # a loop with no policy can do without git
                found |= given(tree=tree_at(clerk, folder))
        seen = given(git_checkout=found)
    data = given(
        objective=objective,
        labels=dict(labels or {}) or None,
        independence=simulation() if simulated else None,
        session=session,
        no_repo=folder is None or None,
    )
    receipt = recording.record(clerk, "goal.created", run, data | seen, event_id, None, attachments, envelope)
    lacks_policy = "git_checkout" in seen and "policy" not in seen["git_checkout"]
    is_unseen = lacks_policy and folder and checkout.has_policy_file(folder)
    return Step(run, receipt, (_UNCOMMITTED,) if is_unseen else ())


def record_output(
    clerk: Clerk,
    folder: Path | None,
    data: Mapping[str, Any],
    *,
    run: str | None = None,
    by: ActorFields = None,
    revision: str | None = None,
    event_id: str | None = None,
    message: str = "",
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Step:
    """`revision` names a commit or a version. Without it, the output is the files as they are.

    `message` is what the agent said, as it came.
    """
    run = run_for(clerk, folder, run, "generator.output", event_id)
    context = context_of(clerk, run, event_id)
    output, seen, diff = unobserved(data), dict[str, Any](), ""
    root, commit = _place(folder_of(context, folder), revision)
    folder = folder or Path()
    if root and context and context.checkout.worktree and has_base(root, context):
        base = changes.moved(
            root, changes.Base(context.checkout.base, context.checkout.follows), commit or "HEAD"
        )
        change, diff = changes.with_patch(
            root, base, clerk.file, commit, with_substance=context.policy.is_set
        )
        named = {} if commit else _files_named(output.get("artifacts"), change, root, folder)
        missing = [name for name, paths in named.items() if not paths and _PATH.fullmatch(name)]
        # An orchestrator may record a translation from its own checkout, whose diff is not the run's.
        is_untouched = not commit and change.tree == context.checkout.tree
        is_unrelated = is_untouched and not _holds_any(root, [*chain(*named.values())])
        revision, diff = change.tree, "" if is_unrelated else diff
        listed = abridged(context.policy, change)
        more = given(
            unlisted=listed.unlisted or None,
            missing=missing or None,
            unrelated=is_unrelated or None,
            substance=checkout.substance(clerk, context.checkout.worktree, change),
        )
        seen["git_change"] = {"id": change.id, **changes.as_data(listed), **more}
    elif root:
        ledger = clerk.file
        revision = commit_revision(root, commit, ledger) if commit else worktree_revision(root, ledger)
    elif attachments and revision is None:
        revision, seen["attached_files"] = attached_files.noted(folder, attachments)
    if revision is not None and (claimed := output.get("revision")) != revision:
        # The tree that was seen outranks any that the generator names.
        output |= {"revision": revision} | ({"claimed_revision": claimed} if claimed else {})
    kept = attached.beside(
        attachments, diff=attached.kept(diff, attached.MAX_LARGE), message=attached.kept(message)
    )
    output |= _once(context, seen)
    return Step(run, recording.record(clerk, "generator.output", run, output, event_id, by, kept, envelope))


def record_evaluation(
    clerk: Clerk,
    folder: Path | None,
    data: Mapping[str, Any],
    *,
    run: str | None = None,
    by: ActorFields = None,
    revision: str | None = None,
    output_seq: int | None = None,
    event_id: str | None = None,
    message: str = "",
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Step:
    """An evaluation as its orchestrator retells it. `message` is as it came.

    It is of the `revision` that is given, named as for an output, or else of the tree as it is now.
    """
    run = run_for(clerk, folder, run, "evaluator.findings", event_id)
    context, evaluation = context_of(clerk, run, event_id), unobserved(data)
    evaluation |= given(revision=revision, output_seq=output_seq)
    if isinstance(named := evaluation.get("revision"), str):
        evaluation["revision"] = _revision_named(clerk, folder, context, named)
    tree = None if revision else _tree_to_compare(clerk, folder, context)
    seen = given(git_tree=tree, restates=restatements(clerk, run, evaluation) if context else None)
    sent, kept = evaluation | _once(context, seen), attached.beside(attachments, reply=attached.kept(message))
    receipt = recording.record(clerk, "evaluator.findings", run, sent, event_id, by, kept, envelope)
    return Step(run, receipt, (*_edited(context, folder, tree), *unsettled(clerk, run, evaluation)))


def route(
    clerk: Clerk,
    folder: Path | None,
    choice: str,
    *,
    acceptance: Sequence[Any] | None = None,
    note: str | None = None,
    abandon: bool = False,
    simulated: bool = False,
    run: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Step:
    word = choice.strip().lower()
    if abandon and word != "blocked":
        raise UsageError("only the route blocked can abandon a run")
    run = run_for(clerk, folder, run, None if word == "blocked" else "route.selected", event_id)
    context = context_of(clerk, run, event_id)
    has_policy = context is not None and context.policy.is_set
    tree = _tree_to_compare(clerk, folder, context) if has_policy or word == "complete" else None
    data = given(
        route=choice,
        acceptance=acceptance,
        note=note,
        independence=simulation() if simulated else None,
        abandon=abandon or None,
    )
    seen = _once(context, given(git_tree=tree if has_policy else None))
    receipt = recording.record(
        clerk, "route.selected", run, data | seen, event_id, None, attachments, envelope
    )
    return Step(run, receipt, _edited(context, folder, tree) if word == "complete" else ())


def reopen(
    clerk: Clerk,
    folder: Path | None,
    reason: str,
    *,
    run: str | None = None,
    event_id: str | None = None,
    attachments: Attachments | None = None,
    envelope: Envelope = None,
) -> Step:
    run = run_for(clerk, folder, run, "loop.reopened", event_id)
    data = {"reason": reason}
    return Step(
        run, recording.record(clerk, "loop.reopened", run, data, event_id, None, attachments, envelope)
    )


def unobserved(data: Mapping[str, Any]) -> dict[str, Any]:
    """An agent's reply without the keys that only an observer may give."""
    return {key: value for key, value in data.items() if key not in OBSERVED_KEYS}


def restatements(clerk: Clerk, run: str, evaluation: dict[str, Any]) -> dict[str, str] | None:
    """The findings that only say again what an earlier round's did, and so keep its id."""
    loop = clerk.read(reads.loop_status, run=run)
    earlier = {
        (each.kind, same_name(each.summary)): each.id
        for each in loop.all_findings
        if each.run == run and each.round < loop.rounds and each.fate not in ("fixed", "dismissed")
    }
    if not earlier:
        return None
    draft = clerk.draft({"type": "evaluator.findings", "run": run, "data": evaluation})
    reported = review_of(draft.data, draft.sent, stored_reading(draft.resolved)).serious()
    ids = {place: earlier.pop((kind, same_name(summary)), None) for place, kind, summary in reported}
    return {place: name for place, name in ids.items() if name} or None


def unsettled(clerk: Clerk, run: str, evaluation: Mapping[str, Any]) -> list[str]:
    """Says which of the findings that an evaluation named are not settled after all."""
    if not evaluation.get("resolved"):
        return []
    from ...projections.wording.reader import resolving

    resolved = evaluation["resolved"]
    names = [name.strip() for name, _ in resolutions.named(resolved, resolving(resolved))]
    fates = {each.id.lower(): each.fate for each in clerk.read(reads.loop_status, run=run).all_findings}
    unknown = [name for name in names if name.lower() not in fates]
    standing = [name for name in names if fates.get(name.lower()) == "standing"]
    problems = {
        f"no finding has the id {cut(', '.join(unknown), 300)}. `loop findings` lists them.": unknown,
        f"{cut(', '.join(standing), 300)} still stands. `loop status` says what would settle it.": standing,
        'the reply\'s "resolved" names no finding. Give a list of ids, such as ["F1"].': not names,
    }
    return [problem for problem, holds in problems.items() if holds]


def worktree_id(folder: Path | None) -> str | None:
    """Stands for a worktree on one machine, and keeps its path out of the log."""
    import socket

    top = folder and git.checkout_around(folder)
    return sha256(os.fsencode(f"{socket.gethostname()}\0{top}")).hexdigest()[:32] if top else None


def _new_name(folder: Path | None, event_id: str | None) -> str:
    """A name can never be erased, so it has nothing of the objective. Two first tries of one id agree."""
    branch = ""
    with suppress(UsageError):  # a loop with no policy can do without git
        if top := folder and git.checkout_around(folder):
            branch = git.git(top, "symbolic-ref", "--quiet", "--short", "HEAD", searches=True)
    return run_name(branch, fingerprint(event_id)[:12] if event_id else os.urandom(6).hex())


def _place(folder: Path | None, revision: str | None) -> tuple[Path | None, str | None]:
    """The repository that holds an output, and its commit if one is named. Any other name is not git's."""
    if folder is None:
        return None, None
    if revision is None:
        return git.repository_root(folder), None
    return git.named_commit(folder, revision) or (None, None)


def _revision_named(clerk: Clerk, folder: Path | None, context: LoopContext | None, name: str) -> str:
    """The last output's own git id, whole or abbreviated, stands for itself. Another commit is its tree."""
    last = context.revision if context else None
    if last and is_git_id(last) and len(name) >= _SHORT_ID and last.startswith(name):
        return last
    root, commit = _place(folder_of(context, folder), name)
    return commit_revision(root, commit, clerk.file) if root and commit else name


def has_base(root: Path, context: LoopContext) -> bool:
    return not context.checkout.base or git.find_commit(root, context.checkout.base) is not None


def _files_named(artifacts: object, change: Change, root: Path, folder: Path) -> dict[str, list[Path]]:
    """For each artifact, the paths that it may mean, and that exist or were deleted."""
    deleted = {root / edit.path for edit in change.edits if edit.status == "deleted"}
    gone = deleted | {parent for path in deleted for parent in path.parents}
    named = {}
    for artifact in artifacts if isinstance(artifacts, list | tuple) else ():
        name = artifact.get("path") if isinstance(artifact, dict) else artifact
        if isinstance(name, str):
            path = found[1] if (found := _PATH.fullmatch(name)) else name
            places = (Path(os.path.normpath(top / path)) for top in (root, folder.resolve()))
            named[name] = [place for place in places if place in gone or os.path.lexists(place)]
    return named


def _holds_any(root: Path, paths: list[Path]) -> bool:
    """Whether one of them is in the checkout, and is not ignored there."""
    if not (inside := {str(path) for path in paths if path.is_relative_to(root)}):
        return False
    with suppress(UsageError):  # git does not answer for a path in a submodule, or behind a link
        ignored = git.git(root, "check-ignore", "--stdin", "-z", stdin="\0".join(inside), searches=True)
        inside -= set(ignored.split("\0"))
    return bool(inside)


def _tree_to_compare(clerk: Clerk, folder: Path | None, context: LoopContext | None) -> str | None:
    """Without a policy the tree only gives a warning, and a failure of git must not cost the event."""
    if context and context.policy.is_set:
        return tree_at(clerk, folder)
    with suppress(LedgerError):
        return tree_at(clerk, folder_of(context, folder)) if context and is_git_id(context.revision) else None
    return None


def _edited(context: LoopContext | None, folder: Path | None, tree: str | None) -> tuple[str, ...]:
    if context and context.files:
        tree = attached_files.revision_now(folder or Path(), context.files)
    return (_EDITED,) if context and context.revision and tree not in (None, context.revision) else ()


def _once(context: LoopContext | None, seen: dict[str, Any]) -> dict[str, Any]:
    """A retry says what its first try saw, or it would be refused as another event."""
    return seen if context is None or context.first_try is None else context.first_try
