"""The MCP tools. What an agent reads to use them is in their docstrings and descriptions.

Replies are described by the events' models but reach the ledger as they were sent, so that the ledger
alone judges them. No argument of any tool is a command or a path: those come from the committed policy,
or from whoever started the server.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import Field, SkipValidation

from ..errors import LedgerError, Malformed, Refused, UsageError
from ..ledger.clerk import Clerk
from ..ledger.notices import warn
from ..observers import recording
from ..observers.hooks.environment import surrounding_sessions
from ..observers.hooks.session import SessionRun
from ..observers.loop import checks, review, steps
from ..projections.loops import reads
from ..projections.loops.events import AcceptanceList, EvaluatorFindings, GeneratorOutput
from ..projections.shadow import reads as shadow_reads
from ..projections.wording.replies import read_review
from ..schemas.base import AnyCase

RunArgument = Annotated[
    str | None, Field(description="As start_goal returned it. By default, this session's run.")
]
ModelArgument = Annotated[str | None, Field(description="The id of the model that the agent ran on.")]
Simulated = Annotated[
    bool, Field(description="True if one agent has to play both roles. The run can then only end as blocked.")
]
ToolResult = dict[str, Any]

_NEXT = {
    "generator": "When the work is done, run the checks and call record_output.",
    "evaluator": "Have a separate agent evaluate the output.",
    "route": "Call choose_route.",
    None: "Nothing is left to do. A later edit needs reopen_goal.",
}


class LoopTools:
    def __init__(self, clerk: Clerk, ledger_name: str | None, only_run: str | None) -> None:
        self.clerk, self._ledger_name, self._only_run = clerk, ledger_name or clerk.location, only_run

    def start_goal(
        self,
        context: Context,
        objective: Annotated[str, Field(description="What has to be true when the work is done.")],
        run: Annotated[
            str | None, Field(description="A name for the run. By default one is made up.")
        ] = None,
        labels: Annotated[dict[str, str] | None, Field(description="For grouping runs.")] = None,
        simulated: Simulated = False,
    ) -> ToolResult:
        """Start a run with a goal, before any work. Returns the run's name, which the other tools take."""
        session = self.session(context)
        step = steps.start(
            self.clerk,
            Path.cwd(),
            objective,
            run=self.own(run or None),
            labels=labels,
            simulated=simulated,
            session=next(iter(session.sessions), None),
        )
        session.adopt(step.run)
        return self._recorded(step)

    def record_output(
        self,
        context: Context,
        actor: Annotated[str, Field(description="The id of the agent that did the work, such as gen-1.")],
        output: SkipValidation[GeneratorOutput],
        run: RunArgument = None,
        model: ModelArgument = None,
    ) -> ToolResult:
        """Record the generator's output, which opens a round. Call it after the last edit.

        The ledger notes the git tree as it is now. To complete, the output needs a summary, artifacts (the
        paths that changed) and checks: those of run_checks, or each with a name and "pass" or "fail".
        """
        sent: object = output
        if not isinstance(sent, dict):
            raise Malformed("output should be a JSON object")
        by = recording.actor(actor, model, None)
        return self._recorded(self.session(context).record_output(sent, run=self.own(run), by=by))

    def record_findings(
        self,
        context: Context,
        actor: Annotated[str, Field(description="The id of the evaluating agent, which is no generator.")],
        evaluation: SkipValidation[EvaluatorFindings],
        run: RunArgument = None,
        model: ModelArgument = None,
    ) -> ToolResult:
        """Record what a separate evaluator found in the round's output, exactly as it reported it.

        Any blocking, important or missing_evidence finding prevents completion until it is resolved.
        To complete, the evaluation needs checks: what the evaluator ran or read, and the result.
        """
        sent: Any = evaluation
        data, by = read_review(sent), recording.actor(actor, model, None)
        return self._recorded(self.session(context).record_evaluation(data, run=self.own(run), by=by))

    def choose_route(
        self,
        context: Context,
        route: Annotated[Literal["continue", "complete", "blocked"], AnyCase],
        run: RunArgument = None,
        acceptance: Annotated[
            SkipValidation[AcceptanceList | None],
            Field(description="The goal's criteria that are met. Complete needs at least one."),
        ] = None,
        note: Annotated[str | None, Field(description="Why, above all when blocked.")] = None,
        simulated: Simulated = False,
    ) -> ToolResult:
        """End the round: continue with another, complete the goal, or stop as blocked.

        Complete is refused, with every reason, unless the evidence supports it. Make no edit after the
        output that was evaluated. Blocked is the honest way to stop at any point.
        """
        session, run = self.session(context), self.own(run)
        return self._recorded(
            session.route(route, acceptance=acceptance, note=note, simulated=simulated, run=run)
        )

    def run_checks(
        self,
        context: Context,
        name: Annotated[str | None, Field(description="One of the policy's checks. By default, all.")] = None,
        run: RunArgument = None,
    ) -> ToolResult:
        """Run the checks that the repository's policy requires, on the files as they are, and record them."""
        run = self.session(context).to_record(self.own(run))
        run = steps.run_for(self.clerk, Path.cwd(), run)
        results = list(checks.run_checks(self.clerk, Path.cwd(), name, run=run))
        fields = ("name", "exit_code", "failure", "output", "problem", "warnings")
        ran = [{field: getattr(result, field) for field in fields} for result in results]
        return {"checks": ran, **self._progress(run)}

    def run_review(self, context: Context, run: RunArgument = None) -> ToolResult:
        """Have the policy's reviewer evaluate the round's output, and record what it says."""
        done = self.session(context).review(self.own(run))
        return {"problem": done.problem, **self._recorded(done)}

    def reopen_goal(
        self,
        context: Context,
        reason: Annotated[str, Field(description="What has come up.")],
        run: RunArgument = None,
    ) -> ToolResult:
        """Withdraw a completion, so that the run takes another round or a late objection."""
        run = self.session(context).under_way(self.own(run))
        return self._recorded(steps.reopen(self.clerk, Path.cwd(), reason, run=run))

    def read_status(self, context: Context, run: RunArgument = None) -> ToolResult:
        """Read a run's loop: whose turn it is, its open findings and checks, and what prevents complete."""
        run = steps.run_for(self.clerk, Path.cwd(), self.session(context).under_way(self.own(run)))
        return {"run": run, "loop": asdict(self.clerk.read(reads.loop_status, run=run))}

    def read_findings(self, context: Context, run: RunArgument = None) -> ToolResult:
        """List the findings that bear on a run, each with its id and its fate."""
        status = self.read_status(context, run)
        return {"run": status["run"], "findings": status["loop"]["all_findings"]}

    def session(self, context: Context) -> SessionRun:
        """Codex names the session in each call, and Claude Code in the server's environment."""
        named = (context.request_context.meta or {}).get("sessionId")
        sessions = [named] if isinstance(named, str) and named else surrounding_sessions()
        session = SessionRun(self.clerk, Path.cwd(), self._ledger_name, sessions)
        if other := session.other_ledger():
            raise UsageError(
                f"this session's hooks use the ledger {other}, and this server {self._ledger_name}. "
                "Ask a person to run `evidence-ledger doctor`."
            )
        return session

    def own(self, run: str | None) -> str | None:
        if self._only_run and run not in (None, self._only_run):
            raise UsageError(f"this server works on the run {self._only_run!r} alone")
        return self._only_run or run

    def _recorded(self, step: steps.Step | review.Reviewed) -> ToolResult:
        return {**asdict(step.receipt), "warnings": step.warnings, **self._progress(step.run)}

    def _progress(self, run: str) -> ToolResult:
        """After a step that went well, "complete cannot come now" would read like an error."""
        loop = asdict(self.clerk.read(reads.loop_status, run=run))
        step = _NEXT[loop["awaiting"]]
        for reason in loop["reasons"]:
            if reason["code"] == "loop.out_of_order":  # programs go by the code, so that stays
                reason["message"] = f"This call went well, and the round is not over yet. {step}"
        return {"run": run, "next": step, "loop": loop}


class SealedTools:
    def __init__(self, loop: LoopTools, folder: Path, runner: str) -> None:
        self._loop, self._folder, self._runner = loop, folder, runner

    def seal_suite(self, context: Context, run: RunArgument = None) -> ToolResult:
        """Seal the hidden tests that this server was given, before any code is written for them."""
        from ..observers.shadow.sealing import seal_suite

        run = self._loop.session(context).to_record(self._loop.own(run))
        with _discreetly():
            sealed = seal_suite(self._loop.clerk, self._folder, runner=self._runner, run=run)
        return {**asdict(sealed.receipt), "run": sealed.run, "seal": sealed.seal}

    def validate_commit(
        self,
        context: Context,
        commit: Annotated[str, Field(description="Such as HEAD. Uncommitted edits are not tested.")],
        run: RunArgument = None,
    ) -> ToolResult:
        """Run the sealed tests on a commit. Returns only what an implementer may see of their failures."""
        from ..observers.shadow.executing import validate_commit

        clerk, run = self._loop.clerk, self._loop.session(context).under_way(self._loop.own(run))
        with _discreetly():
            done = validate_commit(clerk, [self._folder], runner=self._runner, commit=commit, run=run)
        found = clerk.read(shadow_reads.feedback, run=done.run)
        failures = [
            asdict(group.first) | {"also_in": group.also, "also_in_unnamed": group.unnamed}
            for group in found.grouped()
        ]
        feedback = asdict(found) | {"failures": failures}
        return {**asdict(done.receipt), "run": done.run, "sound": done.sound, "feedback": feedback}


@contextmanager
def _discreetly() -> Iterator[None]:
    """An error may quote the sealed tests, or say where they are."""
    try:
        yield
    except LedgerError as error:
        warn(str(error))
        codes = ", ".join(reason.code for reason in error.reasons)
        what = "was refused" if isinstance(error, Refused) else "failed"
        raise UsageError(f"this {what} ({codes}). Ask a person to read the server's log.") from None
