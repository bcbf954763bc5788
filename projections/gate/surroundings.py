"""What counts against a change whichever run proves it: its repository, other runs, and the gate's checks."""

from collections.abc import Iterator, Sequence

from ...errors import Reason
from ...formats.figures import counted
from ..loops.checks import questions
from ..loops.checks.comparison import failure
from ..loops.status import CheckStatus
from ..policy.changes import required_checks
from ..policy.model import FILE
from ..quoting import cut, quoted
from .facts import Facts, Origin, RequiredChecks, RunFacts, signer_name
from .proof import Proof, has_output
from .request import GateRequest


def of_repository(request: GateRequest, facts: Facts) -> Iterator[Reason]:
    seen, change, revision = facts.repository, request.change, request.revision
    if change and revision not in (None, change.tree):
        message = f"the change ends at the tree {change.tree[:12]}, and not at {cut(revision, 64)}."
        yield Reason("gate.code_changed", f"{message} Check out or commit the code that is to be judged.")
    if facts.unlisted_signer:
        yield Reason(
            "gate.unlisted_signer", f"the policy's trust.signers lacks the key of {facts.unlisted_signer}."
        )
    if seen.uncommitted:
        message = (
            f"these files are not as HEAD has them: {quoted(seen.uncommitted)}. Commit or undo the edits."
        )
        yield Reason("gate.uncommitted", message)
    if files := seen.committed_ledger:
        message = f"the change commits {quoted(files)}, which no review sees, and every clone would use."
        yield Reason("gate.ledger_committed", f"{message} Take it out with `git rm --cached`.")


def findings_elsewhere(facts: Facts, chosen: RunFacts) -> Iterator[Reason]:
    """A run's own ledger shows it the findings of other runs. These are in other people's attestations."""
    for origin in filter(None, (_apart(run, chosen) for run in (*facts.runs, *facts.earlier))):
        signer = signer_name(origin.attestation.signer)
        step = f"They are in the ledger of {signer}: settle them there, and `push` again."
        yield from (Reason(each.code, f"{each.message} {step}") for each in origin.findings)


def failures_elsewhere(request: GateRequest, facts: Facts, chosen: RunFacts) -> Iterator[Reason]:
    """What else went wrong with this code in another run. A pass since may be luck."""
    tree = request.change and request.change.tree
    for run in (each for each in (*facts.runs, *facts.earlier) if each is not chosen):
        whose = f"the run {run.run}"
        whose += f" of {signer_name(run.origin.attestation.signer)}" if run.origin else ""
        if (origin := _apart(run, chosen)) and origin.failed_checks:
            message = f"failed on this very tree in {whose}: {quoted(origin.failed_checks)}."
            yield Reason("loop.check_flaky", f"{message} Find out why it failed.")
        is_this_code = has_output(run, request.change)
        if run.score and run.score.failed and (is_this_code or run.score.revision == tree):
            yield Reason("gate.other_run_failed", f"{run.score.failed} sealed tests failed in {whose}.")
        elif (
            run.loop
            and run.loop.status != "complete"
            and is_this_code
            and (run.origin or not run.loop.abandoned)
        ):
            yield Reason(
                "gate.other_run_failed", f"{whose} has this code too, and is {run.loop.status}, not complete."
            )


def own_checks(
    request: GateRequest, proof: Proof, facts: Facts, reviews: Sequence[RunFacts]
) -> RequiredChecks:
    """The required checks, as the gate ran them. What they leave open, a review must have settled."""
    if facts.setup_exit_code:
        message = f"the --setup command failed with exit code {facts.setup_exit_code}."
        return RequiredChecks(lacking=(Reason("loop.failed_check", message),))
    if request.checks != "run":
        return RequiredChecks()
    if facts.checks is None:
        return RequiredChecks(notes=proof.facts.checks.failed)
    seen, lacking, warnings, notes = [], [], [], list[Reason]()
    for name, check in required_checks(proof.policy, request.change).items():
        if (ran := facts.checks.get(name)) is None:
            lacking.append(Reason("loop.check_missing", f"the gate has not run the required check {name}."))
            continue
        failed = failure(ran.exit_code, ran.tests)
        seen.append(
            CheckStatus(
                name, "failed" if failed else "passed", "observed", False, check.run, "the gate", True
            )
        )
        notes += questions.notes(name, ran.tests)
        if failed:
            step = f": {ran.problem}." if ran.problem else ". Fix the cause."
            lacking.append(Reason("loop.failed_check", f"the required check {name} {failed}{step}"))
        elif ran.doubt:
            warnings.append(
                Reason("loop.check_unclear", f"{name} exited with 0 here, but its output says: {ran.doubt}")
            )
        asked = questions.question(name, ran.exit_code, ran.tests, ran.doubt)
        if asked and proof.basis == "approved" and asked.code == questions.TESTS_CHANGED:
            notes.append(Reason(asked.code, f"{asked.summary} The approval settles that."))
        elif asked and not _is_settled(asked, proof, reviews):
            step = "No reviewer has settled this. Run `loop check` and have it evaluated, or ask a person."
            lacking.append(Reason(asked.code, f"{asked.summary} {step}"))
    return RequiredChecks(tuple(seen), tuple(lacking), tuple(warnings), tuple(notes))


def _is_settled(asked: questions.Question, proof: Proof, reviews: Sequence[RunFacts]) -> bool:
    """A change with no loop has no reviewer, and a check's doubtful words are then only a warning."""
    is_waved_through = proof.basis != "run" and asked.code == questions.UNCLEAR
    return is_waved_through or {*asked.concerns} <= {
        it for run in (proof.facts, *reviews) for it in run.settled
    }


def ignored_evidence(facts: Facts) -> Iterator[Reason]:
    ignored = facts.ignored
    yield from ignored.on_github
    if ignored.unlisted_keys:
        message = f"evidence was ignored, since trust.signers of the base's {FILE} has no key with its id"
        step = "`evidence-ledger doctor` tells its owner how to get it listed."
        yield Reason("gate.unlisted_signer", f"{message}: {quoted(ignored.unlisted_keys)}. {step}")
    if ignored.forged_refs:
        message = (
            f"{counted(ignored.forged_refs, 'ref')} named a listed key that did not sign what is there now"
        )
        yield Reason("gate.evidence_unreadable", f"{message}. That evidence was ignored: `push` it again.")
    for what, why in ignored.unreadable:
        yield Reason("gate.evidence_unreadable", f"{what} was ignored: {cut(why, 500)}")


def _apart(run: RunFacts, chosen: RunFacts) -> Origin | None:
    """The run's attestation, unless it has none or shares the chosen run's."""
    return None if run.origin and chosen.origin and run.origin.file == chosen.origin.file else run.origin
