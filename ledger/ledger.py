"""The class that users open. Each method hands its work on, and imports that on first use."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any, Literal, Self, overload

# Annotations name types through the package, which loads each on first use. So `get_type_hints` finds them,
# and a command's start-up does not pay for them.
import evidence_ledger as public

from ..errors import UsageError, needs_extra
from ..formats.arguments import as_tuple
from ..formats.files import Document, StrPath, one_or_many
from ..observers.recording import given
from ..projections.gate.judge import Gate
from ..projections.gate.request import Part
from .audit.results import Progress
from .clerk import DEFAULT_RECORDER, Clerk
from .connect import connect
from .entry import Entry, Receipt
from .local import LocalBackend
from .reads import runs
from .reads.runs import RunStatus, RunSummary
from .stores.base import QueryResult
from .write.uploads import Attachments

When = int | str | datetime | None
Day = str | date | None
"""A month such as `2026-01`, a day, or a time with a zone."""
ActorSpec = str | Mapping[str, str] | None
"""An actor: its id, or `id`, `model` and `family`."""
Metadata = dict[str, Any] | None


class Ledger:
    """An append-only log of agent runs, and the verdicts that follow from it.

    Get one from `Ledger.open`, as a context manager. Threads may share it.
    """

    def __init__(self, clerk: Clerk) -> None:
        self._clerk = clerk

    @classmethod
    def open(
        cls, location: str | os.PathLike[str], *, recorder: str = DEFAULT_RECORDER, wait: float | None = None
    ) -> Self:
        """Opens a SQLite file, a `postgresql://` database or an `http(s)://` service.

        The first write creates a missing ledger. `recorder` is who appends; a service sets it itself.
        `wait` is how many seconds a call may wait for a database's lock: $EVIDENCE_LEDGER_WAIT, or 60.
        """
        return cls(Clerk(connect(os.fspath(location), wait), recorder))

    def close(self) -> None:
        """Gives up its connections, and ends its followers. A `with` block calls it."""
        self._clerk.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def append(
        self, event: public.Event | Mapping[str, Any], attachments: Attachments | None = None
    ) -> Receipt:
        """Adds one event, and returns once it is durable. A retry returns the first receipt.

        `attachments` are kept with it, here and wherever they are taken: by name, bytes or a file's path.
        Raises Refused if it breaks a rule, which is recorded, and Malformed if it cannot be read.
        """
        return self._clerk.append(event, attachments)

    def append_many(self, events: Iterable[public.Event | Mapping[str, Any]]) -> list[Receipt]:
        """Adds all of the events or none. Other writers wait while `events` is read."""
        return list(self._clerk.append_all(enumerate(events, 1), "event {}"))

    # Runs

    def runs(
        self,
        *,
        as_of: When = None,
        since: Day = None,
        until: Day = None,
        labels: Mapping[str, str] | None = None,
        status: str | None = None,
    ) -> list[RunSummary]:
        """Every run, oldest first. `as_of` is a position or a time, here and wherever it is taken.

        The filters keep the runs begun from `since` up to `until`, with all `labels` and that loop `status`.
        """
        return self._informed().read(
            runs.runs, as_of=point(as_of), **run_filter(since, until, labels, status)
        )

    def status(self, run: str | None = None, *, as_of: When = None) -> RunStatus:
        """The verdicts on a run, or on the one that changed last."""
        return self._informed().read(runs.status, run=run, as_of=point(as_of))

    def gate(
        self,
        run: str | None = None,
        *,
        max_shadow: float | None = None,
        min_conformance: int | None = None,
        strict: bool = False,
        only: Part | None = None,
        revision: str | None = None,
        worktree: bool = False,
        policy: StrPath | None = None,
        base: str | None = None,
        remote: str | None = None,
        run_checks: bool = False,
        github: bool = False,
        allow: Iterable[str] = (),
        deny: Iterable[str] = (),
        repo: StrPath | None = ".",
    ) -> Gate:
        """Whether the claims of a run, or of the only one, are proven; with `revision`, for that code.

        With `worktree`, that is the code in `repo` as it is now.
        The file `policy` replaces the run's. With `base`, the change from there to the files of `repo` is
        judged, by the policy in `base`, and any run of that change may prove it. With `remote` too, `HEAD` is
        judged by the evidence that was pushed there. With `run_checks`, the required checks are run here.
        With `github`, the approvals and the bot of the workflow's pull request count too.
        """
        from ..observers.merge import gating

        if worktree and revision is not None:
            raise UsageError("give revision or worktree, not both")
        folder = Path(repo or ".")
        return gating.gate(
            self._informed(),
            folder,
            run,
            policy=policy,
            base=base,
            remote=remote,
            run_checks=run_checks,
            github=github,
            allow=allow,
            deny=deny,
            max_shadow=max_shadow,
            min_conformance=min_conformance,
            strict=strict,
            only=only,
            revision=gating.revision_here(self._clerk, folder, run, base) if worktree else revision,
        )

    def log(self, run: str | None = None, *, after: int = 0) -> Iterator[Entry]:
        """The entries of a run, refusals included, or of the whole ledger, past the position `after`."""
        return self._clerk.backend.entries(run=run, after=after)

    def follow(
        self, *, after: int | Entry | Receipt = 0, run: str | None = None, types: str | Iterable[str] = ()
    ) -> Iterator[Entry]:
        """Each entry past `after`, once and in order. It then waits for more, until the ledger is closed.

        It outlasts a restart of a service or a database. Raises Tampered if the log was cut or replaced.
        Where `after` is an entry or a receipt, that shows even if it happened before this call.

        Whatever `run` and `types` are, it also gives each `data.redacted` entry that erases text from an
        entry that they match.
        """
        from .following import Follower

        return iter(Follower(self._clerk.backend, after, run, types))

    def entry(self, seq: int) -> Entry:
        """The entry at a position."""
        from .reads import attachments

        return self._clerk.read(attachments.entry, seq=seq).row

    def attachments(self, seq: int) -> list[public.AttachmentStatus]:
        """The name, size and state of each of an entry's attachments."""
        from .reads import attachments

        return list(self._clerk.read(attachments.entry, seq=seq).attachments)

    def attachment(self, seq: int, name: str) -> IO[bytes]:
        """An attachment's bytes, as a file to read and close.

        Raises Tampered unless they match the entry's digest, and NotFound if they are erased or withheld.
        """
        from .reads import attachments

        detail = self._clerk.read(attachments.entry, seq=seq)
        return attachments.opened(detail, name, self._clerk.backend.attachment)

    def packet(self, run: str) -> dict[str, Any]:
        """A run's loop as an evidence packet."""
        from ..projections.loops import reads as loops

        return self._informed().read(loops.packet, run=run)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> QueryResult:
        """Runs one read-only SQL statement, in the store's own dialect."""
        columns, rows = self._clerk.local("query").query(sql, parameters)
        return QueryResult.of(columns, rows)

    def import_files(
        self, paths: StrPath | Iterable[StrPath], *, run: str | None = None
    ) -> list[public.Imported]:
        """Imports files and folders in the outside formats. A bad file does not stop the others."""
        from .imports.importer import import_files

        return import_files(self._clerk, one_or_many(paths), run)

    # Loops. Each method does what its `loop` command does, in the folder `repo`.

    def start_loop(
        self,
        objective: str,
        *,
        run: str | None = None,
        base: str | None = None,
        labels: Mapping[str, str] | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
        metadata: Metadata = None,
        usage: object = None,
        expected_seq: int | None = None,
    ) -> public.Step:
        """Starts a goal, with the base and the policy that git shows.

        With `repo=None` the work is not code, and no step of the run looks at git. `metadata`, `usage` and
        `expected_seq` are those of the event, here and wherever they are taken.
        """
        from ..observers.loop.steps import start

        return start(
            self._clerk,
            _folder(repo),
            objective,
            run=run,
            base=base,
            labels=labels,
            event_id=event_id,
            attachments=attachments,
            envelope=_envelope(metadata, usage, expected_seq),
        )

    def record_output(
        self,
        reply: str | Mapping[str, Any] | public.OutputReply,
        *,
        actor: ActorSpec = None,
        revision: str | None = None,
        run: str | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
        metadata: Metadata = None,
        usage: object = None,
        expected_seq: int | None = None,
    ) -> public.Step:
        """Records a generator's reply, as text or parsed, with the tree and the change as they are now."""
        from ..formats.reply import read_reply
        from ..observers.loop.steps import record_output

        data, text = (read_reply(reply), reply) if isinstance(reply, str) else (_members(reply), "")
        return record_output(
            self._clerk,
            _folder(repo),
            data,
            run=run,
            by=_actor(actor),
            revision=revision,
            event_id=event_id,
            message=text,
            attachments=attachments,
            envelope=_envelope(metadata, usage, expected_seq),
        )

    def run_checks(
        self,
        name: str | None = None,
        command: Sequence[StrPath] = (),
        *,
        run: str | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
    ) -> list[public.CheckResult]:
        """Runs the policy's checks, or one of them, or `command` under a name. A failure is no error."""
        from ..observers.loop.checks import run_checks

        words = command if isinstance(command, str) else [os.fspath(word) for word in command]
        return list(
            run_checks(
                self._clerk, _folder(repo), name, words, run=run, event_id=event_id, attachments=attachments
            )
        )

    def record_evaluation(
        self,
        reply: str | Mapping[str, Any] | public.ReviewReply,
        *,
        actor: ActorSpec = None,
        revision: str | None = None,
        output_seq: int | None = None,
        run: str | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
        metadata: Metadata = None,
        usage: object = None,
        expected_seq: int | None = None,
    ) -> public.Step:
        """Records an evaluator's reply, as text or parsed. It is a claim, where `review` is observed.

        `revision` or `output_seq` names the output that it saw. A review of another never completes the loop.
        """
        from ..observers.loop.steps import record_evaluation
        from ..projections.wording.replies import read_review

        data, text = (
            (read_review(reply), reply) if isinstance(reply, str) else (read_review(_members(reply)), "")
        )
        return record_evaluation(
            self._clerk,
            _folder(repo),
            data,
            run=run,
            by=_actor(actor),
            revision=revision,
            output_seq=output_seq,
            event_id=event_id,
            message=text,
            attachments=attachments,
            envelope=_envelope(metadata, usage, expected_seq),
        )

    def review(
        self, *, run: str | None = None, repo: StrPath | None = ".", timeout: float = 1800
    ) -> public.Reviewed:
        """Runs the policy's reviewer, and records its reply, or that it failed."""
        from ..observers.loop.review import review

        return review(self._informed(), Path(repo or "."), run=run, timeout=timeout)

    def route(
        self,
        choice: str,
        *,
        acceptance: str | Sequence[Any] | None = None,
        note: str | None = None,
        abandon: bool = False,
        run: str | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
        metadata: Metadata = None,
        usage: object = None,
        expected_seq: int | None = None,
    ) -> public.Step:
        """Ends the round: `continue`, `complete` or `blocked`. Raises Refused for an unproven `complete`."""
        from ..observers.loop.steps import route

        met = [acceptance] if isinstance(acceptance, str) else acceptance
        return route(
            self._informed(),
            _folder(repo),
            choice,
            acceptance=met,
            note=note,
            abandon=abandon,
            run=run,
            event_id=event_id,
            attachments=attachments,
            envelope=_envelope(metadata, usage, expected_seq),
        )

    def reopen(
        self,
        reason: str,
        *,
        run: str | None = None,
        repo: StrPath | None = ".",
        event_id: str | None = None,
        attachments: Attachments | None = None,
        metadata: Metadata = None,
        usage: object = None,
        expected_seq: int | None = None,
    ) -> public.Step:
        """Withdraws a completion."""
        from ..observers.loop.steps import reopen

        return reopen(
            self._clerk,
            _folder(repo),
            reason,
            run=run,
            event_id=event_id,
            attachments=attachments,
            envelope=_envelope(metadata, usage, expected_seq),
        )

    def waive(
        self, finding: str, *, reason: str, key_file: StrPath, run: str | None = None, repo: StrPath = "."
    ) -> public.Step:
        """Settles a finding with the SSH key of a person in the policy."""
        from ..observers.loop.signing import waive

        return waive(self._clerk, Path(repo), finding, reason, key_file, run=run)

    def approve(self, base: str, *, reason: str, key_file: StrPath, repo: StrPath = ".") -> Receipt:
        """Stands in for the loop on the change from `base`, with the SSH key of a person in its policy."""
        from ..observers.loop.signing import approve

        return approve(self._clerk, Path(repo), base, reason, key_file)

    # Sealed tests

    def seal_suite(
        self,
        folder: StrPath,
        *,
        runner: str | None = None,
        tests: Iterable[str] = (),
        overlay: bool = False,
        setup: str | None = None,
        suite: str | None = None,
        author: str | dict[str, str] | None = None,
        repo: StrPath = ".",
        run: str | None = None,
        event_id: str | None = None,
    ) -> public.Sealed:
        """Seals a folder of tests, as `shadow seal` does. `runner` finds their names, or give `tests`."""
        from ..observers.shadow.sealing import seal_suite

        return seal_suite(
            self._clerk,
            folder,
            runner=runner,
            tests=as_tuple(tests),
            overlay=overlay,
            setup=setup,
            suite=suite,
            author=author,
            repo=repo,
            run=run,
            event_id=event_id,
        )

    def validate_commit(
        self,
        suites: StrPath | Iterable[StrPath],
        command: Sequence[str] = (),
        *,
        report: StrPath | Iterable[StrPath] = (),
        runner: str | None = None,
        sandbox: bool = False,
        commit: str | None = None,
        into: StrPath | None = None,
        timeout: float = 600,
        log: StrPath | None = None,
        repo: StrPath = ".",
        run: str | None = None,
        event_id: str | None = None,
    ) -> public.Validated:
        """Runs sealed folders on a commit and records the results, as `shadow validate` does."""
        from ..observers.shadow.executing import validate_commit

        return validate_commit(
            self._clerk,
            one_or_many(suites),
            command,
            reports=one_or_many(report),
            runner=runner,
            sandbox=sandbox,
            commit=commit,
            into=into,
            timeout=timeout,
            log=log,
            repo=repo,
            run=run,
            event_id=event_id,
        )

    def shadow_report(self, run: str | None = None) -> dict[str, Any]:
        """The Shadow Report of a run, or of the only one with sealed tests, as the spec's JSON."""
        from ..projections.shadow import reads as shadow

        return self._clerk.read(shadow.shadow_report, run=run)

    def feedback(self, run: str | None = None) -> public.Feedback:
        """What the implementer may see of the sealed tests, at the run's reveal level."""
        from ..projections.shadow import reads as shadow

        return self._clerk.read(shadow.feedback, run=run)

    # Plans and outcomes

    def record_outcome(
        self,
        run: str,
        outcome: str | None = None,
        *,
        escaped_defect: bool | None = None,
        high_risk_escape: bool | None = None,
        observed_at: Day = None,
        reason: str | None = None,
        evidence_refs: Sequence[str] = (),
        event_id: str | None = None,
        attachments: Attachments | None = None,
    ) -> Receipt:
        """Records what became of a run. Changing a value that is recorded takes a `reason`."""
        from ..observers import outcomes

        data = given(
            outcome=outcome,
            escaped_defect=escaped_defect,
            high_risk_escape=high_risk_escape,
            observed_at=observed_at,
            reason=reason,
            evidence_refs=evidence_refs,
        )
        return outcomes.of_run(self._clerk, run, data, event_id, attachments)

    def import_outcomes(
        self,
        path: StrPath,
        *,
        date_order: Literal["dmy", "mdy"] | None = None,
        timezone: str | None = None,
        reason: str | None = None,
    ) -> public.ImportedOutcomes:
        """Records the outcomes in a CSV file. A bad row is named by its line, and nothing is written."""
        from .imports.outcomes import import_outcomes

        return import_outcomes(self._clerk, path, date_order, timezone, reason)

    def outcomes_from_git(self, commits: str, *, repo: StrPath = ".") -> public.TracedDefects:
        """Records an escaped defect for each revert and `Fixes:` trailer in a range such as `v1.2..main`."""
        from ..observers import defects

        return defects.from_git(self._clerk, Path(repo), commits)

    def record_plan(
        self,
        policy: str,
        subject: str,
        choice: str,
        baseline: str,
        *,
        version: str = "1",
        probability: float | None = None,
        labels: Mapping[str, str] | None = None,
        maturity: str = "N3",
        randomize: bool = False,
        run: str | None = None,
        event_id: str | None = None,
        attachments: Attachments | None = None,
    ) -> public.FrozenPlan:
        """Freezes any policy's choice for a subject. The run defaults to the subject.

        With `randomize`, the answer's `arm` is the choice or the baseline, whichever the ledger drew to run.
        """
        from ..observers import outcomes

        data = {"policy": policy, "subject": subject, "choice": choice, "baseline": baseline}
        data |= given(version=version, probability=probability, labels=labels, maturity=maturity)
        data |= given(randomize=randomize or None)
        return outcomes.record_plan(self._clerk, data, run, event_id, attachments)

    def observe_outcome(
        self,
        plan_id: str,
        outcome: str,
        *,
        arm: str | None = None,
        measurements: Mapping[str, Any] | None = None,
        event_id: str | None = None,
        attachments: Attachments | None = None,
    ) -> Receipt:
        """Joins an outcome to a plan, or to one choice of it. `measurements` are as for `observe_result`."""
        from ..observers import outcomes

        data = {**(measurements or {}), **given(plan_id=plan_id, outcome=outcome, arm=arm)}
        return outcomes.of_plan(self._clerk, "outcome.observed", data, None, event_id, attachments)

    def verifier_pool(self, work_unit: Document, verifiers: Document, *, at: Day = None) -> dict[str, Any]:
        """A pool for `freeze_plan`, with each verifier's reliability from what was recorded before `at`."""
        from .pooling import verifier_pool

        return verifier_pool(self._clerk, work_unit, verifiers, point(at))

    def freeze_plan(
        self,
        work_unit: Document,
        evaluator_plan: Document,
        verifier_pool: Document,
        *,
        repository: str | None = None,
        maturity: str = "N2",
        input_refs: Iterable[str] = (),
        evidence_refs: Iterable[str] = (),
        run: str | None = None,
        event_id: str | None = None,
    ) -> public.FrozenPlan:
        """Builds AVE-core's plan and records it with its inputs. The run defaults to the WorkUnit's id."""
        from .planning import freeze, frozen_data

        data = frozen_data(
            work_unit, evaluator_plan, verifier_pool, repository, maturity, input_refs, evidence_refs
        )
        return freeze(self._clerk, data, run, event_id)

    def observe_result(
        self,
        result: Document,
        *,
        plan_id: str | None = None,
        measurements: Mapping[str, Any] | None = None,
        run: str | None = None,
        event_id: str | None = None,
    ) -> public.Observed:
        """Records a VerificationResult, and joins every open plan of its subject to the first attempt.

        It has to match the subject of `plan_id`, if that is given. `measurements` are further fields of
        `outcome.observed`, such as `{"actual_cost": {"project_spend_usd": 0.12}}`. If an outcome is refused,
        the result and the other outcomes stay recorded.
        """
        from .planning import observe

        return observe(self._clerk, result, plan_id, measurements or {}, run, event_id)

    def plan(self, plan_id: str) -> public.PlanDetail:
        """A frozen plan, its evidence class, and the reasons for its choice."""
        from ..projections.plans import reads as plans

        return self._clerk.read(plans.plan, plan_id=plan_id)

    def outcome_record(self, plan_id: str) -> dict[str, Any]:
        """A plan's outcome as IDKMesh's record, with the latest values."""
        from ..projections.plans import reads as plans

        return self._clerk.read(plans.outcome_record, plan_id=plan_id)

    def cohort(
        self,
        name: str | None = None,
        *,
        by: str | Iterable[str] = (),
        evidence: str = "all",
        where: Mapping[str, Any] | None = None,
        as_of: When = None,
    ) -> public.Cohort:
        """The figures of all plans, or of a registered cohort. `where` is as a registered filter."""
        from ..projections.plans.cohorts import reads as cohorts

        return self._clerk.read(
            cohorts.cohort, by=as_tuple(by), evidence=evidence, **_cohort(name, where, as_of)
        )

    def compare(
        self,
        name: str | None = None,
        *,
        by: str | Iterable[str] = (),
        evidence: str = "pre_outcome",
        where: Mapping[str, Any] | None = None,
        as_of: When = None,
        margin: float | None = None,
    ) -> public.Comparison:
        """Whether each policy is better than its baseline, or within a `margin` of it, and what it costs."""
        from ..projections.plans.cohorts import reads as cohorts

        return self._clerk.read(
            cohorts.compare, by=as_tuple(by), evidence=evidence, margin=margin, **_cohort(name, where, as_of)
        )

    def cohort_summary(
        self,
        name: str | None = None,
        *,
        evidence: str = "pre_outcome",
        where: Mapping[str, Any] | None = None,
        as_of: When = None,
    ) -> dict[str, Any]:
        """IDKMesh's summary of one evidence class, or of `all` pooled."""
        from ..projections.plans.cohorts import reads as cohorts

        return self._clerk.read(cohorts.summary, evidence=evidence, **_cohort(name, where, as_of))

    def promotion(
        self, name: str | None = None, *, where: Mapping[str, Any] | None = None, as_of: When = None
    ) -> public.Promotion:
        """The promotion conditions, on `pre_outcome` plans."""
        from ..projections.plans.cohorts import reads as cohorts

        return self._clerk.read(cohorts.promotion, **_cohort(name, where, as_of))

    # Figures

    def stats(
        self,
        by: str = "family",
        *,
        then_by: str | None = None,
        aliases: Mapping[str, str] | None = None,
        as_of: When = None,
        since: Day = None,
        until: Day = None,
        labels: Mapping[str, str] | None = None,
        status: str | None = None,
    ) -> public.Stats:
        """Loops, shadow scores, outcomes and costs for each group of runs. The filters are those of `runs`.

        `by` and `then_by` are `family`, `model`, `evaluator`, `month`, `label`, `label:NAME`, `loop` or
        `score`. `aliases` gives, by pattern, the name under which the models that match are counted.
        """
        from .reads import stats

        return self._clerk.read(
            stats.stats,
            by=by,
            then_by=then_by,
            aliases=dict(aliases) if aliases else None,
            as_of=point(as_of),
            **run_filter(since, until, labels, status),
        )

    # Audit

    def attest(
        self,
        path: StrPath,
        run: str | None = None,
        *,
        key_file: StrPath | None = None,
        with_sealed: bool = False,
        allow_private: bool = False,
    ) -> public.Attested:
        """Writes the evidence of a run, or of the latest, to a new file. The default key is `init`'s."""
        from ..observers.merge import attesting

        return attesting.attest(self._informed(), run, path, key_file, with_sealed, allow_private)

    def push(
        self,
        remote: str = "origin",
        *,
        key_file: StrPath | None = None,
        base: str | None = None,
        allow_private: bool = False,
        repo: StrPath = ".",
    ) -> public.Pushed:
        """Publishes the attestations and approvals of the change that is checked out in `repo`.

        Raises Refused if an entry quotes a credential or may hold a prompt, unless `allow_private`.
        """
        from ..observers.merge import push as publishing

        return publishing.push(self._informed(), Path(repo), remote, key_file, base, allow_private)

    def coverage(
        self,
        commits: str,
        *,
        remote: str | None = None,
        github: bool = False,
        since: Day = None,
        until: Day = None,
        repo: StrPath = ".",
    ) -> list[public.CommitCoverage]:
        """What covers each first-parent commit of a range, by the evidence here or on `remote`.

        `since` and `until` keep the commits that were committed from the one time up to the other.
        With `github`, the approvals and bots of the pull requests that brought them count too.
        """
        from ..observers.merge import coverage

        return coverage.coverage(
            self._informed(), Path(repo), commits, remote, point(since), point(until), github
        )

    def verify(
        self,
        *,
        checkpoint: str | Iterable[str] | None = None,
        key: str | Iterable[str] | None = None,
        tsa_certs: Iterable[StrPath] = (),
        accept_redactions: Iterable[int] = (),
        earlier: StrPath | None = None,
        whole: bool = False,
        attestation: StrPath | None = None,
        progress: Progress | None = None,
    ) -> public.Verification:
        """Recomputes the chain. It returns only if all that it checked holds, and writes nothing.

        `checkpoint` is the text of one that you kept, and `key` its verifier key. Each may be several.
        With `whole`, one has to cover every entry. `tsa_certs` are the certificate files of the timestamp
        authorities that you trust. `earlier` is an earlier export, to check later redactions against.
        `attestation` is a file that has to be true of this log.

        Raises Tampered, or Refused for a redaction or an authority that you have not accepted.
        """
        from .audit import verify
        from .audit.trust import AuditTrust

        return verify.verify(
            self._clerk.backend,
            AuditTrust.of(checkpoint, key, tsa_certs, accept_redactions, earlier, whole),
            progress,
            attestation,
        )

    def replay(
        self,
        *,
        rebuild: bool = False,
        checkpoint: str | Iterable[str] | None = None,
        key: str | Iterable[str] | None = None,
        tsa_certs: Iterable[StrPath] = (),
        accept_redactions: Iterable[int] = (),
        earlier: StrPath | None = None,
        whole: bool = False,
        progress: Progress | None = None,
    ) -> public.Verification:
        """As `verify`; then decides every event again, and compares the stored verdicts or rebuilds them."""
        from .audit import replay
        from .audit.trust import AuditTrust

        trust = AuditTrust.of(checkpoint, key, tsa_certs, accept_redactions, earlier, whole)
        if rebuild:
            return replay.rebuild(self._clerk.local("a rebuild"), trust, progress)
        return replay.replay(self._clerk.backend, trust, progress)

    def export(self, *, attachments: StrPath | None = None) -> Iterator[bytes]:
        """The log as JSON Lines, a line at a time. The new folder `attachments` appears at the end."""
        from .audit import export

        return export.export(self._clerk.backend, attachments)

    def backup(self, path: StrPath) -> None:
        """Copies a SQLite ledger to a new file, whole and as it is at one moment, while others write."""
        from .backup import backup

        backup(self._clerk.local("backup").store, os.fspath(path))

    def restore(
        self, path: StrPath, *, attachments: StrPath | None = None, progress: Progress | None = None
    ) -> public.Verification:
        """Fills this empty ledger from another's file or URL, or from an export and its `attachments`.

        The source has to pass `replay`.
        """
        from .audit import restore

        return restore.restore(self._clerk.local("restore"), path, attachments, progress)

    @overload
    def mirror(
        self,
        source: StrPath,
        *,
        follow: Literal[False] = False,
        attachments: StrPath | None = None,
        accept_redactions: Iterable[int] = (),
        progress: Progress | None = None,
    ) -> public.Mirrored: ...

    @overload
    def mirror(
        self,
        source: StrPath,
        *,
        follow: Literal[True],
        attachments: StrPath | None = None,
        accept_redactions: Iterable[int] = (),
        progress: Progress | None = None,
    ) -> Iterator[public.Mirrored]: ...

    def mirror(
        self,
        source: StrPath,
        *,
        follow: bool = False,
        attachments: StrPath | None = None,
        accept_redactions: Iterable[int] = (),
        progress: Progress | None = None,
    ) -> public.Mirrored | Iterator[public.Mirrored]:
        """Keeps this ledger a copy of `source`: a ledger's file or URL, or an export with its `attachments`.

        Only the new entries are taken, each checked as `replay` does. Raises Tampered if the source no longer
        extends the copy. With `follow`, it gives an iterator, which makes an update whenever there is one.
        """
        from .audit.mirror import Mirror

        mirror = Mirror(
            self._clerk.local("mirror"), os.fspath(source), attachments, accept_redactions, progress
        )
        return mirror.following() if follow else mirror.update()

    def checkpoint(self, key_file: StrPath, *, progress: Progress | None = None) -> str:
        """Verifies the log, and signs its size and root with the key that `generate_key` wrote.

        Raises Tampered for a log that does not extend the key's last checkpoint, which is kept beside it.
        """
        from .audit import sign

        return sign.sign(self._clerk.backend, key_file, progress)[1]

    def prove(self, seq: int, *, checkpoint: str | None = None, withhold_data: bool = False) -> str:
        """An entry with the proof that it is in the log of `checkpoint`, or else of the last one signed."""
        from .audit import prove

        if isinstance(self._clerk.backend, LocalBackend):
            return prove.prove(self._clerk.backend, seq, checkpoint, withhold_data)
        return self._clerk.read(prove.proof, seq=seq, checkpoint=checkpoint, withhold_data=withhold_data)

    def anchor(
        self,
        tsa: str,
        *,
        tsa_cert: StrPath,
        key_file: StrPath | None = None,
        timeout: float = 20,
        progress: Progress | None = None,
    ) -> public.Anchored:
        """Has the RFC 3161 authority at the URL `tsa` stamp a checkpoint, and records its token.

        The checkpoint is signed if `key_file` is given. Nothing is recorded unless `tsa_cert` vouches for
        the token. The authority sees one hash, and nothing of the log.
        """
        backend = self._clerk.local("anchor")
        with needs_extra("anchor", "Anchoring"):
            from .audit import anchor

        return anchor.anchor(backend, self._clerk.recorder, tsa, tsa_cert, key_file, timeout, progress)

    def redact(
        self,
        seq: int,
        *pointers: str,
        reason: str,
        everywhere: bool | None = None,
        repo: StrPath | None = None,
        progress: Progress | None = None,
    ) -> public.Redacted:
        """Erases the text at JSON Pointers into an entry's data, for good. Other writers wait meanwhile.

        Its whole copies in that run go too. With `everywhere` true, so does whatever shares a part of it, in
        any run. With false, no copy does. Raises Refused if erasing the named text would change a status, a
        score or a reason code.
        """
        from ..observers.erasing import erase_at

        folder = None if repo is None else Path(repo)
        return erase_at(self._clerk, folder, seq, pointers, reason, progress, everywhere)

    def redact_text(
        self, text: str, *, reason: str, repo: StrPath = ".", progress: Progress | None = None
    ) -> public.Erased:
        """Erases a text, in any letter case, from entries, attachments and the hooks' files of `repo`.

        The result says where it could not be erased, and which refs on the remotes of `repo` still hold it.
        """
        from ..observers.erasing import erase_text

        return erase_text(self._clerk, Path(repo), text, reason, progress)

    def redact_attachments(self, before: str | date, *, reason: str = "retention") -> public.Erased:
        """Erases the attachments of the entries that were recorded before a month, a day or a time."""
        from .audit import redact

        return redact.redact_before(
            self._clerk.local("redact"), self._clerk.recorder, str(point(before)), reason
        )

    def _informed(self) -> Clerk:
        """For a verdict. A review that could not be recorded when it ended comes first."""
        from ..observers.hooks.intake import take_in

        take_in(self._clerk)
        return self._clerk


def clerk_of(ledger: Ledger) -> Clerk:
    """For a public function that takes a `Ledger`, and needs more than its methods."""
    return ledger._clerk


def _actor(actor: ActorSpec) -> dict[str, str] | None:
    return {"id": actor} if isinstance(actor, str) else None if actor is None else dict(actor)


def _folder(repo: StrPath | None) -> Path | None:
    return None if repo is None else Path(repo)


def _members(reply: Mapping[str, Any] | public.OutputReply | public.ReviewReply) -> dict[str, Any]:
    return dict(reply) if isinstance(reply, Mapping) else reply.model_dump(mode="json", exclude_unset=True)


def _envelope(metadata: Metadata, usage: object, expected_seq: int | None) -> dict[str, Any]:
    return {"metadata": metadata, "usage": usage, "expected_seq": expected_seq}


def _cohort(name: str | None, where: Mapping[str, Any] | None, as_of: When) -> dict[str, Any]:
    return {"name": name, "where": dict(where or {}), "as_of": point(as_of)}


def point(as_of: When | Day) -> str | None:
    """A position or a time, as reads take it."""
    return as_of.isoformat() if isinstance(as_of, date) else None if as_of is None else str(as_of)


def run_filter(
    since: Day, until: Day, labels: Mapping[str, str] | None, status: str | None
) -> dict[str, Any]:
    """The filters, as reads take them."""
    return {
        "since": point(since),
        "until": point(until),
        "labels": dict(labels or {}) or None,
        "status": status,
    }
