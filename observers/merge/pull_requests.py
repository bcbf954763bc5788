"""The gate on a change: evidence from a remote or the ledger first, and only then the required checks."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec import structs

from ...errors import Reason
from ...projections.gate import judge as gates
from ...projections.gate.judge import Gate, Options
from ...projections.gate.request import Terms
from ...projections.policy.changes import Change, policy_edit
from ...projections.policy.model import FILE
from ...projections.quoting import quoted
from ...projections.wording.command_output import doubt
from .. import command
from ..git import changes, find_commit, git, resolve_commit
from ..git.tree import ledger_files

Judge = Callable[[Terms], Gate]
_EARLIER = 50


def gate(
    folder: Path,
    base: str,
    remote: str | None,
    in_ledger: Judge,
    terms: Terms,
    options: Options,
    *,
    run_checks: bool,
    setup: str | None,
) -> Gate:
    assert terms.change is not None
    root = changes.root_for_base(folder)
    source, faults = in_ledger, list(merged_before(root, base, terms.change))
    if remote is not None:
        gates.check_options(
            options.get("max_shadow"), options.get("min_conformance"), options.get("only"), terms
        )
        source = _on_remote(root, remote, terms.change, options)
        faults += [*_uncommitted(root), *committed_ledger(root, terms.change, "HEAD")]

    def judge(terms: Terms) -> Gate:
        return gates.amended(minding_reverts(root, source, terms), terms, options, faults)

    return _with_checks(judge, root, terms, options, setup) if run_checks else judge(terms)


def _on_remote(root: Path, remote: str, change: Change, options: Options) -> Judge:
    from .published import Published

    since = (f"--max-count={_EARLIER}", "--no-commit-header", "--format=%T", "HEAD", f"^{change.base}")
    earlier = git(root, "rev-list", *since, "--").split()
    return partial(Published(root, remote).judge, options=options, earlier=earlier)


def minding_reverts(root: Path, source: Judge, terms: Terms) -> Gate:
    """A review is spent once its change has landed. Whoever reverted that knew more than the reviewer."""
    verdict, change = source(terms), terms.change
    old = verdict.loop.base if verdict.passed and verdict.loop else None
    if not (
        old and change and change.base and change.edits and old != change.base and find_commit(root, old)
    ):
        return verdict
    if (commit := _landing(root, f"{old}..{change.base}", change)) is None:
        return verdict
    since = git(root, "rev-list", "--ancestry-path", f"{commit}..{change.base}", "--").split()
    return source(structs.replace(terms, since_revert=(commit, *since)))


def _landing(root: Path, commits: str, change: Change) -> str | None:
    """The latest commit that made all of the change, or undid it all."""
    edits, path = {*change.edits}, f":(literal){change.edits[0].path}"
    for commit in git(root, "rev-list", "--first-parent", commits, "--", path).split():
        if not (parent := find_commit(root, f"{commit}^")):
            continue
        made = changes.change(root, parent, commit=commit).edits
        if {edit.path for edit in edits} <= {edit.path for edit in made} and (
            edits <= {*made} or edits <= {*changes.change(root, commit, commit=parent).edits}
        ):
            return commit
    return None


def merged_before(root: Path, base: str, change: Change) -> Iterator[Reason]:
    """An approval never expires. So the one that first listed a key would list it again, once revoked."""
    if (edit := policy_edit(change)) is None:
        return
    for commit in git(root, "rev-list", "--first-parent", resolve_commit(root, base), "--", FILE).split():
        parent = find_commit(root, f"{commit}^")
        if parent and policy_edit(changes.change(root, parent, commit=commit)) == edit:
            message = f"this very edit to {FILE} was merged in {commit[:12]}, so its approval is spent."
            yield Reason("gate.approval_spent", f"{message} Add a comment that says why it comes again.")
            return


def _uncommitted(root: Path) -> Iterator[Reason]:
    if edited := changes.uncommitted(root):
        message = f"these files are not as HEAD has them: {quoted(edited)}. Commit or undo the edits."
        yield Reason("gate.uncommitted", message)


def committed_ledger(root: Path, change: Change, commit: str) -> Iterator[Reason]:
    compared = ("diff-tree", "-r", "--name-only", "--diff-filter=d", change.base or "", commit, "--")
    if added := git(root, *compared, *ledger_files(root, None)).split():
        message = f"the change commits {quoted(added)}, which no review sees, and every clone would use."
        yield Reason("gate.ledger_committed", f"{message} Take it out with `git rm --cached`.")


def _with_checks(judge: Judge, root: Path, terms: Terms, options: Options, setup: str | None) -> Gate:
    """Code that the evidence does not clear is never run. The commands are the policy's, and no run's."""
    required = terms.policy.checks if terms.policy else {}
    verdict = judge(structs.replace(terms, checks=dict.fromkeys(required, 0)))
    if not required:
        return verdict
    if not verdict.passed:
        return _unchecked(verdict, "the evidence fails")
    stream = sys.stderr.buffer  # standard output is the verdict's
    run = partial(
        command.run, out=stream, err=stream, folder=root, takes_input=False, env=command.without_token()
    )
    if setup and setup.strip():
        shell = ("cmd", "/c") if sys.platform == "win32" else ("sh", "-ec")
        if code := run((*shell, setup)).exit_code:
            failed = Reason("loop.failed_check", f"the --setup command failed with exit code {code}.")
            return gates.amended(_unchecked(verdict, "their setup failed"), terms, options, [failed])
    ran = {name: run(words) for name, words in required.items()}
    if any(each.exit_code for each in ran.values()):
        verdict = judge(structs.replace(terms, checks={name: each.exit_code for name, each in ran.items()}))
    unstarted = [Reason("loop.failed_check", f"{each.problem}.") for each in ran.values() if each.problem]
    said = {name: doubt(each.tail) for name, each in ran.items() if not each.exit_code}
    unclear = [
        Reason("loop.check_unclear", f"{name} exited with 0 here, but its output says: {line}")
        for name, line in said.items()
        if line
    ]
    return gates.amended(verdict, terms, options, unstarted, unclear)


def _unchecked(verdict: Gate, why: str) -> Gate:
    """Takes back the passes that were assumed."""
    kept = tuple(check for check in verdict.checks if not check.required)
    note = Reason("gate.checks_not_run", f"the required checks were not run, since {why}.")
    loop = verdict.loop and replace(verdict.loop, checks=kept)
    return replace(verdict, loop=loop, checks=kept, notes=(*verdict.notes, note))
