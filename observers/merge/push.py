"""`push`: publishes what a verdict on the checked-out change rests on, whether it passes or not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from ...errors import NotFound, Reason, Refused
from ...formats.files import StrPath
from ...ledger.attestation import approvals
from ...ledger.attestation.contents import Holdings, holdings
from ...ledger.clerk import Clerk
from ...ledger.tlog.note import Signer, VerifierKey
from ...projections.gate.facts import Facts
from ...projections.gate.judge import Gate, judge
from ...projections.gate.request import GateRequest
from ...projections.loops import related
from ...projections.policy import marks
from ...projections.policy.changes import Change
from ...projections.policy.model import FILE, NO_POLICY, Policy
from .. import git
from ..git import changes, policies, refs, versions
from ..git.refs import FiledRef
from ..git.remotes import Remote
from . import attesting, secrecy
from .gather import source_of
from .left import MAX_OWN, with_sum

_LEFT = ("gate.base_differs", "gate.code_changed", "gate.no_evidence")


@dataclass(frozen=True, slots=True)
class Pushed:
    """`runs` has the verdict of each attestation. `refs` are those that the remote did not have yet."""

    runs: tuple[Gate, ...]
    approvals: int
    refs: tuple[str, ...]
    warnings: tuple[Reason, ...]
    related: tuple[str, ...] = ()
    """The other runs that were published, since those verdicts rest on them."""


def push(
    clerk: Clerk, folder: Path, name: str, key_file: StrPath | None, base: str | None, allow_private: bool
) -> Pushed:
    root = changes.root_for_base(folder)
    remote, start = Remote(root, name, pushing=True), changes.find_base(root, base)
    committed, edited = (changes.change(root, start.commit, clerk.file, end) for end in ("HEAD", None))
    policy = policies.adopted(root, (start.follows and git.find_commit(root, start.follows)) or start.commit)
    source, request = source_of(clerk, root, None), GateRequest(policy, committed, checks="ignored")
    facts = with_sum(root, request, source, ledger=clerk.file)
    # A completion that was withdrawn may still stand on the remote.
    withdrawn = [
        it.cover
        for it in (*facts.runs, *facts.earlier)
        if it.cover and it.loop and it.loop.reopenings and it.faults
    ]
    sums = [
        facts,
        *([with_sum(root, request, source, covers=withdrawn, ledger=clerk.file)] if withdrawn else ()),
    ]
    held = _holdings(clerk, committed, sums)
    if (
        edited != committed
    ):  # work that is neither committed nor finished stays here, unless there is no other
        later = with_sum(root, replace(request, change=edited), source, ledger=clerk.file)
        more = _holdings(clerk, edited, [later])
        if more[0].is_finished or _is_clear(later) or not any(each.runs or each.approvals for each in held):
            held += more
    runs = dict.fromkeys(run for each in held for run in each.runs)
    approved = dict.fromkeys(data for each in held for data in each.approvals)
    left = [] if _is_clear(facts) else [it for it in judge(request, facts).reasons if it.code in _LEFT]
    if not (runs or approved or _is_clear(facts)):
        message = (
            f"nothing was pushed: {' '.join(each.message for each in left) or 'no run has this change.'}"
        )
        raise Refused([Reason("gate.no_evidence", f"{message} A stacked branch needs --base here too.")])

    signer = attesting.signer_of(key_file) if runs else None
    there = dict(remote.refs(refs.PREFIX))
    runs |= dict.fromkeys(_published_before(held, there, signer) if signer else ())
    made = [attesting.make(clerk, run, signer) for run in runs if signer]
    made = made if allow_private else _publishable(made, approved)
    wanted = dict(_approvals(remote, approved, there, policy or NO_POLICY))
    latest = _latest_first(root, committed)
    for each in made:
        assert signer is not None
        wanted |= _attestation(remote, each, committed, signer, there, policy or NO_POLICY, latest)
    if wanted:
        remote.push(wanted)
    warnings = [*_warnings(policy, signer, is_committed=committed == edited)]
    warnings += left if policy else ()
    others = {run for each in made for run in each.evidence.runs} - {each.evidence.run for each in made}
    verdicts = tuple(each.gate for each in made)
    return Pushed(verdicts, len(approved), tuple(wanted), tuple(warnings), tuple(sorted(others)))


def _published_before(held: Iterable[Holdings], there: dict[str, str], signer: Signer) -> Iterator[str]:
    """The gate would find these runs' findings on the remote, so it has to learn what became of them."""
    filed = filter(None, (FiledRef.parse(*each) for each in there.items()))
    trees = {it.tree for it in filed if it.key_id == signer.verifier.key_id.hex()}
    return (run for each in held for run, tree in each.faulted if marks.short(tree) in trees)


def _publishable(
    made: list[attesting.SignedEvidence], approved: Iterable[str]
) -> list[attesting.SignedEvidence]:
    """A run that passes holds nothing against the change, so another that passes may stand in for it."""
    secrets = [secrecy.in_entries(each.entries) for each in made]
    clean = [each for each, found in zip(made, secrets, strict=True) if not found]
    has_proof = any(each.gate.passed for each in clean)
    needed = (
        found for each, found in zip(made, secrets, strict=True) if not (has_proof and each.gate.passed)
    )
    if reasons := [*dict.fromkeys(chain(*needed)), *secrecy.in_approvals(approved)]:
        raise Refused(reasons)
    return clean


def _is_clear(facts: Facts) -> bool:
    return facts.sum is not None and facts.sum.is_clear


def _holdings(clerk: Clerk, change: Change, found: Iterable[Facts]) -> list[Holdings]:
    """What the ledger holds on the change, and then on the code of each review that goes towards it."""
    covers = (cover for facts in found if facts.sum for cover in (*facts.sum.covers, *facts.sum.beneath))
    return [_held(clerk, each) for each in dict.fromkeys((change, *(cover.change for cover in covers)))]


def _held(clerk: Clerk, change: Change) -> Holdings:
    try:
        return clerk.read(holdings, tree=change.tree, change_id=change.id)
    except NotFound:
        if clerk.file is None or clerk.file.exists():
            raise
        return Holdings()  # an exempt change needs no ledger


def _latest_first(root: Path, change: Change) -> list[str]:
    """Its files, by the branch's commits that edit them."""
    own = ("--no-merges", f"--max-count={MAX_OWN}", "HEAD", *([f"^{change.base}"] if change.base else ()))
    return [move.path for move in versions.history(root, {edit.path for edit in change.edits}, *own)]


def _attestation(
    remote: Remote,
    made: attesting.SignedEvidence,
    here: Change,
    signer: Signer,
    there: dict[str, str],
    policy: Policy,
    latest: Sequence[str],
) -> Iterator[tuple[str, str]]:
    """It is filed under the run's earlier code too, where an older attestation of the run may still pass."""
    evidence, commit = made.evidence, remote.commit(made.content)
    for change in dict.fromkeys((here, *related.outputs(evidence.view, evidence.run))):
        filed = FiledRef.signed(change, made.state, commit, signer, policy, latest)
        like = (FiledRef.parse(*each) for each in there.items() if each[0].startswith(filed.stem))
        if not any(each and each.is_by(signer.verifier) for each in like):
            yield filed.ref, commit


def _approvals(
    remote: Remote, approved: Iterable[str], there: dict[str, str], policy: Policy
) -> Iterator[tuple[str, str]]:
    by_name = defaultdict(list)
    for data in approved:
        by_name[refs.approval(*approvals.subject(data), policy)].append(data)
    for name, lines in by_name.items():
        if (commit := remote.commit(approvals.written(lines))) != there.get(name):
            yield refs.PREFIX + name, commit


def _warnings(policy: Policy | None, signer: Signer | None, *, is_committed: bool) -> Iterator[Reason]:
    if signer and policy and signer.verifier not in map(VerifierKey.parse, policy.trust.signers):
        message = f"the gate will ignore these runs until trust.signers of the base's {FILE} lists your key:"
        yield Reason("gate.unlisted_signer", f"{message} {signer.verifier}")
    if not is_committed:
        yield Reason("gate.uncommitted", "the files here are not those of HEAD, which is what CI will judge.")
