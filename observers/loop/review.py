"""Evaluations that the ledger sees for itself: the policy's command, or a subagent's reply from a hook."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import msgspec

from ...errors import Denied, Malformed, Reason, Refused, Unavailable, UsageError
from ...formats.strict_json import MAX_BYTES
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.reads import runs
from ...ledger.reads.prompts import FROM_PROMPTS
from ...ledger.write.clock import new_id
from ...projections.loops import reads
from ...projections.loops.decide import CLOSED
from ...projections.loops.findings import recent
from ...projections.loops.reads import LoopContext
from ...projections.loops.records import Shown
from ...projections.loops.reviews import brief as briefs
from ...projections.policy.changes import Change, listing
from ...projections.policy.model import FILE
from ...projections.wording import replies
from .. import attached, git, recording
from ..command import startable, without_token
from ..git import changes
from ..git.tree import worktree_revision
from ..processes import end, interruptible, stops_deferred
from ..recording import given
from . import inbox
from .inbox import Briefing, KeptReply
from .since import Unreviewed, since_review
from .steps import ActorFields, reopen, restatements, run_for, unobserved, unsettled
from .unquoting import without_prompts

TIMEOUT = 1800.0
INSIDE = "EVIDENCE_LEDGER_REVIEW"
"""Set for the reviewer. It may be an agent's tool, whose hooks must not take it for the orchestrator."""
_ACTOR = "review.command"
_KEPT = 20_000
"""The bytes that are kept of a reply that is too large for an event, so that its failure can be recorded."""
_MAX_GROWTH = 2
"""A review is of other work if what changed since is this many times longer than the whole change."""
_ABRIDGED, _ABRIDGED_LENGTH = 20, 1000
_INTERRUPTED = "the review was interrupted"
_LATE = "an evaluator spoke after the loop was complete"


@dataclass(frozen=True, slots=True)
class Reviewed:
    """An observed evaluation that was recorded. With a `problem`, it approves nothing."""

    run: str
    receipt: Receipt
    problem: str | None = None
    warnings: tuple[str, ...] = ()


class NotVouched(Denied):
    """The token may not record what the ledger observes. The review found nothing, so nothing is lost."""


def begin(
    clerk: Clerk, root: Path, run: str, prompts: Sequence[str], limit: int, by: ActorFields, **how: Any
) -> Briefing:
    """Records that an evaluator starts on the files as they are. `how` is its `agent` or its `command`."""
    context = clerk.read(reads.loop_context, run=run)
    brief, change, since = _brief(clerk, root, run, context, prompts, limit)
    assert change is not None
    receipt = recording.record(clerk, "evaluator.started", run, how | {"git_tree": change.tree}, new_id(), by)
    briefed_at = context.position if brief.has_all_findings else 0
    shown = (
        {"after": [*since.after], "settled": [*since.settled], **changes.as_data(since.change)}
        if since
        else None
    )
    return Briefing(
        run,
        brief.text,
        change.tree,
        change.base,
        change.id,
        receipt.seq,
        briefed_at,
        (*prompts,),
        listing(change),
        shown,
    )


def uncut_brief(clerk: Clerk, folder: Path, run: str, prompts: Sequence[str] | None, *, whole: bool) -> str:
    """The brief of the files as they are now. With `whole`, no review is passed over. Nothing is recorded."""
    context, root = clerk.read(reads.loop_context, run=run), git.repository_root(folder)
    return _brief(clerk, root, run, context, _asked(clerk, run, context, prompts), None, whole=whole)[0].text


def review(
    clerk: Clerk,
    folder: Path,
    *,
    run: str | None = None,
    timeout: float = TIMEOUT,
    prompts: Sequence[str] | None = None,
) -> Reviewed:
    """Runs the policy's reviewer at the top of the repository, and records what it prints.

    `prompts` are the run's, if the caller has them. A hook's token may not read them back.
    """
    run = run_for(clerk, folder, run, "evaluator.findings")
    context, root = clerk.read(reads.loop_context, run=run), git.repository_root(folder)
    if not (context.policy.review.command and root):
        raise UsageError(
            f"this run has no review.command. It comes from {FILE}, as committed when a run starts."
        )
    _refuse_useless(context, worktree_revision(root, clerk.file))
    command, by = (
        context.policy.review.command,
        recording.actor(_ACTOR, context.policy.review.model or None, None),
    )
    prompts = _asked(clerk, run, context, prompts)
    briefing = begin(clerk, root, run, prompts, briefs.FOR_A_COMMAND, by, command=command)
    text, problem = _ask(command, root, briefing.text, timeout)
    reply = KeptReply(
        id=new_id(),
        text=text,
        recorder=clerk.recorder,
        root=os.fsencode(root),
        by=by,
        briefing=briefing,
        problem=problem,
        command=command,
    )
    reviewed = _kept_and_recorded(clerk, reply, briefing)
    if problem == _INTERRUPTED:
        raise KeyboardInterrupt
    return reviewed


def _kept_and_recorded(clerk: Clerk, reply: KeptReply, briefing: Briefing) -> Reviewed:
    run = briefing.run
    try:
        path = inbox.keep(clerk, reply)
    except (UsageError, Unavailable):  # a sandbox may close that folder, and leave the ledger open
        return record(clerk, reply, run, briefing.prompts)
    try:
        with inbox.taking(path):
            return record(clerk, reply, run, briefing.prompts)
    except Unavailable as error:
        raise Unavailable(f"{error} The reply is kept, and is recorded before the next verdict.") from None


def is_current(clerk: Clerk, reply: KeptReply) -> bool:
    """Whether the files are still those of its brief."""
    root, briefing = reply.folder, reply.briefing
    return (
        briefing is not None
        and git.is_checkout(root)
        and worktree_revision(root, clerk.file) == briefing.tree
    )


def record(
    clerk: Clerk, reply: KeptReply, run: str, prompts: Sequence[str], *, counts: bool = True
) -> Reviewed:
    """Its findings always count. Its approval does only if the files are still those of its brief."""
    problem, texts = reply.problem, (*reply.earlier, reply.text)
    shown = reply.briefing if counts and is_current(clerk, reply) else None
    if reply.command and not shown:
        problem = problem or "files changed before the review was recorded (see `git status`)"
    try:
        data = unobserved(replies.read_review(reply.text, reply.earlier))
    except Malformed as error:
        data = replies.unreadable(texts)
        problem = problem or f"its reply cannot be read: {error}"
    try:
        return _append(clerk, reply, run, without_prompts(clerk, data, prompts), shown, problem)
    except Malformed as error:  # it would wait in the inbox for ever, and hold up every verdict
        data, problem = _abridged(data), f"its reply cannot be recorded whole: {error}"[:_ABRIDGED_LENGTH]
        nameless = msgspec.structs.replace(reply, by=None)
        return _append(clerk, nameless, run, without_prompts(clerk, data, prompts), shown, problem)


def _abridged(data: dict[str, Any]) -> dict[str, Any]:
    def summary(finding: Any) -> str:
        return str(finding if isinstance(finding, str) else finding["summary"])[:_ABRIDGED_LENGTH]

    return {
        "findings": {name: [*map(summary, found[:_ABRIDGED])] for name, found in data["findings"].items()}
    }


def _append(
    clerk: Clerk,
    reply: KeptReply,
    run: str,
    data: dict[str, Any],
    shown: Briefing | None,
    problem: str | None,
) -> Reviewed:
    briefing = reply.briefing
    data = data | given(restates=restatements(clerk, run, data), git_tree=shown and shown.tree)
    observed = given(
        command=reply.command,
        agent=reply.agent,
        change_id=shown and shown.change_id,
        base=shown and shown.base,
        listing=shown and shown.listing,
        since=shown and shown.since,
        started=briefing and briefing.started,
        briefed_at=briefing.briefed_at if briefing else 0,
        unreadable=problem,
    )
    said = {f"unreadable-{number}": text for number, text in enumerate(reply.earlier, 1)}
    said |= {"brief": briefing.text if briefing else "", "told": reply.told, "reply": reply.text}
    kept = {name: attached.kept(text) for name, text in said.items() if text}
    if clerk.read(reads.loop_context, run=run).status == "complete":
        reopen(clerk, reply.folder, _LATE, run=run)
    try:
        event = data | {"observed": observed}
        receipt = recording.record(clerk, "evaluator.observed", run, event, reply.id, reply.by, kept)
    except Denied as error:
        if not any(data["findings"].values()):
            raise NotVouched(str(error)) from None
        # A token that may only make claims can still tell what was found.
        receipt = recording.record(clerk, "evaluator.findings", run, data, reply.id, reply.by, kept)
    return Reviewed(run, receipt, problem, () if problem else tuple(unsettled(clerk, run, data)))


def _brief(
    clerk: Clerk,
    root: Path | None,
    run: str,
    context: LoopContext,
    prompts: Sequence[str],
    limit: int | None,
    *,
    whole: bool = False,
) -> tuple[briefs.Brief, Change | None, Unreviewed | None]:
    loop = clerk.read(reads.loop_status, run=run)
    if loop.objective == FROM_PROMPTS and prompts:
        loop = replace(loop, objective="")
    change, patch = changes.with_patch(root, context.checkout.base, clerk.file) if root else (None, "")
    lapsed = clerk.read(recent.lapsed_blockers, run=run)
    since = since_review(clerk, root, context.policy, change) if root and change and not whole else None
    if not (change and since) or len(since.patch) > _MAX_GROWTH * len(patch):
        return briefs.compose(run, loop, prompts, change, patch, limit, lapsed), change, None
    answered = clerk.read(recent.answered, run=run, shown=Shown("", since.after, since.change, since.settled))
    loop = replace(loop, all_findings=tuple(it for it in loop.all_findings if it.id not in answered))
    reviewed = briefs.AlreadyReviewed(
        tuple(sorted({it.path for it in change.edits} - {it.path for it in since.change.edits})),
        since.left_out,
    )
    return (
        briefs.compose(run, loop, prompts, since.change, since.patch, limit, lapsed, reviewed),
        change,
        since,
    )


def _asked(clerk: Clerk, run: str, context: LoopContext, prompts: Sequence[str] | None) -> Sequence[str]:
    """The prompts that an evaluator may be shown."""
    if not context.policy.hooks.record_prompts:
        return []
    if prompts is not None:
        return prompts
    if clerk.read(reads.loop_status, run=run).objective != FROM_PROMPTS:
        return []
    loop = clerk.read(runs.status, run=run).loop
    return [loop.objective] if loop else []


def _refuse_useless(context: LoopContext, tree: str) -> None:
    """A review may cost minutes and money, so one that could support nothing is not started."""
    if context.status == "complete":
        raise Refused([CLOSED])
    if context.awaiting == "generator" or tree != context.revision:
        code = "loop.out_of_order" if context.awaiting == "generator" else "loop.code_changed"
        raise Refused(
            [Reason(code, "these files are not yet this round's output. Record it with `loop generator`.")]
        )


def _ask(command: Sequence[str], root: Path, question: str, timeout: float) -> tuple[str, str | None]:
    """What it printed, and what went wrong. Files stand in for pipes, which a stray child would hold open."""
    with tempfile.TemporaryFile() as asked, tempfile.TemporaryFile() as answer:
        asked.write(question.encode(errors="replace"))
        asked.seek(0)
        problem = _run(command, root, asked, answer, timeout)
        answer.seek(0)
        content = answer.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        content, problem = content[:_KEPT], problem or "the reviewer printed more than an event holds"
    return content.decode("utf-8-sig", errors="replace"), problem


def _run(
    command: Sequence[str], root: Path, asked: IO[bytes], answer: IO[bytes], timeout: float
) -> str | None:
    env = without_token() | {INSIDE: "1"}
    process = None
    try:
        with interruptible():
            with stops_deferred():
                process = subprocess.Popen(
                    startable(command), cwd=root, env=env, stdin=asked, stdout=answer, start_new_session=True
                )
            return f"the reviewer exited with {code}" if (code := process.wait(timeout)) else None
    except OSError as error:
        return f"cannot run {command[0]}: {error.strerror}"
    except KeyboardInterrupt:  # what it has said so far is recorded first
        return _INTERRUPTED
    except subprocess.TimeoutExpired:
        return f"the reviewer did not finish in {timeout:g} seconds"
    finally:
        if process and process.returncode is None:
            end(process)
