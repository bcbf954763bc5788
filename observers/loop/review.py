"""Evaluations that the ledger sees for itself: the policy's command, or a subagent's reply from a hook."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from ...errors import Malformed, Reason, Refused, UsageError
from ...formats.strict_json import MAX_BYTES
from ...ledger.clerk import Clerk
from ...ledger.entry import Receipt
from ...ledger.reads import runs
from ...ledger.reads.prompts import FROM_PROMPTS
from ...ledger.write.uploads import Attachments
from ...projections.loops import reads
from ...projections.loops.decide import CLOSED
from ...projections.loops.findings import recent
from ...projections.loops.reads import LoopContext
from ...projections.loops.reviews import brief as briefs
from ...projections.policy.changes import Change
from ...projections.policy.model import FILE
from ...projections.wording.replies import read_review
from .. import attached, git, recording
from ..command import startable, without_token
from ..git import changes
from ..git.tree import worktree_revision
from ..recording import given
from .steps import Actor, restatements, run_for, unobserved, unsettled
from .unquoting import without_prompts

TIMEOUT = 1800.0
INSIDE = "EVIDENCE_LEDGER_REVIEW"
"""Set for the reviewer. It may be an agent's tool, whose hooks must not take it for the orchestrator."""
_ACTOR = "review.command"
_KEPT = 20_000
"""Of a reply past the limit on an event, so that its failure can still be recorded."""


@dataclass(frozen=True, slots=True)
class Reviewed:
    """An observed evaluation that was recorded. With a `problem`, it approves nothing."""

    run: str
    receipt: Receipt
    problem: str | None = None
    warnings: tuple[str, ...] = ()


def brief(
    clerk: Clerk, folder: Path, run: str, base: str | None, prompts: Sequence[str], limit: int | None
) -> briefs.Brief:
    """What to tell an evaluator of the change from `base`, in at most `limit` bytes."""
    loop, root = clerk.read(reads.loop_status, run=run), git.repository_root(folder)
    if loop.objective == FROM_PROMPTS and prompts:
        loop = replace(loop, objective="")
    change, patch = changes.with_patch(root, base, clerk.file) if root else (None, "")
    lapsed = clerk.read(recent.lapsed_blockers, run=run)
    return briefs.compose(run, loop, prompts, change, patch, limit, lapsed)


def whole_brief(clerk: Clerk, folder: Path, run: str, prompts: Sequence[str] | None) -> str:
    """Of the files as they are now. Nothing is recorded."""
    context = clerk.read(reads.loop_context, run=run)
    return brief(clerk, folder, run, context.checkout.base, _asked(clerk, run, context, prompts), None).text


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
    before = _reviewable(context, changes.change(root, context.checkout.base, clerk.file))
    command = context.policy.review.command
    prompts = _asked(clerk, run, context, prompts)
    asked = brief(clerk, root, run, before.base, prompts, briefs.FOR_A_COMMAND).text
    text, problem = _ask(command, root, asked, timeout)
    if worktree_revision(root, clerk.file) != before.tree:
        problem = problem or "files changed while the reviewer ran (see `git status`)"
    by = recording.actor(_ACTOR, context.policy.review.model or None, None)
    how = given(command=command, change_id=before.id, base=before.base)
    return _record(clerk, run, text, by, before.tree, how, {"brief": attached.kept(asked)}, prompts, problem)


def record_reply(
    clerk: Clerk,
    folder: Path,
    text: str,
    *,
    run: str,
    by: Actor,
    agent: str,
    tree: str | None,
    base: str | None,
    attachments: Attachments,
    prompts: Sequence[str],
) -> Reviewed:
    """A subagent's own words. It was shown the change from `base` to `tree`; of any other, they are stale."""
    root, base = git.repository_root(folder), base or clerk.read(reads.loop_context, run=run).checkout.base
    now = changes.change(root, base, clerk.file) if root else None
    change_id = now.id if now and now.tree == tree else None
    return _record(
        clerk, run, text, by, tree, given(agent=agent, change_id=change_id, base=base), attachments, prompts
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


def _reviewable(context: LoopContext, change: Change) -> Change:
    """A review may cost minutes and money, so one that could support nothing is not started."""
    if context.status == "complete":
        raise Refused([CLOSED])
    if context.awaiting == "generator" or change.tree != context.revision:
        code = "loop.out_of_order" if context.awaiting == "generator" else "loop.code_changed"
        raise Refused(
            [Reason(code, "these files are not yet this round's output. Record it with `loop generator`.")]
        )
    return change


def _record(
    clerk: Clerk,
    run: str,
    text: str,
    by: Actor,
    tree: str | None,
    how: dict[str, Any],
    attachments: Attachments,
    prompts: Sequence[str],
    problem: str | None = None,
) -> Reviewed:
    text = text.encode(errors="replace").decode()
    try:
        data = without_prompts(clerk, unobserved(read_review(text)), prompts)
        data |= given(restates=restatements(clerk, run, data))
    except Malformed as error:
        data, problem = {"findings": {}}, problem or f"its reply cannot be read: {error}"
    data |= given(git_tree=tree, observed=how | given(unreadable=problem))
    kept = attached.beside(attachments, reply=attached.kept(text))
    receipt = recording.record(clerk, "evaluator.observed", run, data, None, by, kept)
    return Reviewed(run, receipt, problem, () if problem else tuple(unsettled(clerk, run, data)))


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
    try:
        process = subprocess.Popen(
            startable(command), cwd=root, env=env, stdin=asked, stdout=answer, start_new_session=True
        )
    except OSError as error:
        return f"cannot run {command[0]}: {error.strerror}"
    try:
        return f"the reviewer exited with {code}" if (code := process.wait(timeout)) else None
    except subprocess.TimeoutExpired:
        return f"the reviewer did not finish in {timeout:g} seconds"
    finally:
        if process.returncode is None:
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
