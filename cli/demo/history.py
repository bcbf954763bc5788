"""Six months of synthetic runs, the same each time. The models and their habits are made up."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import groupby
from random import Random
from typing import Any, NamedTuple

from ... import Ledger, Refused, ave_plan
from ...projections.plans.events import PlanRecorded
from . import samples
from .samples import SampleEvent


class Model(NamedTuple):
    """Its chances of leaving a finding in a round, of then claiming completion, and of failing a test.

    Its price is in dollars for a million tokens.
    """

    name: str
    family: str
    errs: float
    overclaims: float
    misses: float
    price: float

    def role(self) -> dict[str, str]:
        return {"model": self.name, "family": self.family}


class _FalseClaim(SampleEvent):
    """A completion that the ledger will refuse."""


_SEED = 7
_START = datetime(2025, 7, 1, 9, tzinfo=UTC)
_MODELS = (
    Model("alder-2", "alder", 0.36, 0.3, 0.09, 6),
    Model("alder-2-mini", "alder", 0.5, 0.4, 0.15, 1.5),
    Model("birch-1", "birch", 0.33, 0.1, 0.06, 9),
    Model("cedar-4", "cedar", 0.52, 0.65, 0.18, 3),
    Model("dogwood-3", "dogwood", 0.42, 0.25, 0.11, 4),
)
_AREAS = {
    "payments": ("refunds", "invoices", "payouts", "tax-rules", "receipts"),
    "identity": ("sessions", "invites", "api-keys", "audit-trail", "roles"),
    "platform": ("webhooks", "search", "uploads", "exports", "job-queue"),
}
_TASKS = {
    "retry": "Retry failed {} without doing them twice",
    "paginate": "Paginate {} with a stable cursor",
    "cache": "Cache {} and expire them on change",
    "validate": "Validate incoming {} and name each problem",
    "migrate": "Migrate {} to the new schema with no downtime",
    "archive": "Archive old {} and keep them searchable",
    "encrypt": "Encrypt stored {} with rotating keys",
    "batch": "Process {} in batches of a thousand",
    "trace": "Trace {} from request to storage",
    "dedupe": "Remove duplicate {} and keep the oldest",
    "index": "Index {} by tenant and date",
    "purge": "Purge {} when an account is closed",
}
_FINDINGS = (
    "An empty list raises instead of returning nothing",
    "Two requests at once both write",
    "The timeout path is never tested",
    "One tenant can read another's rows",
    "The last page repeats its first item",
    "A failed write is reported as a success",
)
_TESTS = [
    f"test_{case}_{how}"
    for case in ("empty", "typical", "large", "unicode", "racing", "denied")
    for how in ("read", "write")
]
_MOST_ROUNDS = 6
COHORT = "cheaper-router"
_ROUTER: dict[str, Any] = {"policy": "router", "choice": "dogwood-3", "baseline": "birch-1"}


def build(ledger: Ledger) -> None:
    """Batches keep it quick. A false claim goes alone, as it would refuse its batch, and outcomes go last."""
    chance = Random(_SEED)
    work = [(team, area, task) for team, areas in _AREAS.items() for area in areas for task in _TASKS]
    chance.shuffle(work)
    runs = [_Run(chance, _START + timedelta(days=number), *job) for number, job in enumerate(work)]
    registered = {"name": COHORT, "filter": {"policy": _ROUTER["policy"]}, "margin": 0.1}
    ledger.append({"type": "cohort.registered", "data": registered})
    for kind, batch in groupby((event for run in runs for event in run.events()), type):
        if kind is _FalseClaim:
            with suppress(Refused):
                ledger.append(next(batch))
        else:
            ledger.append_many(batch)
    ledger.append_many(event for run in runs for event in (*run.outcome(), *run.arms()))


class _Run:
    def __init__(self, chance: Random, began: datetime, team: str, area: str, task: str) -> None:
        self._chance, self._began, self._team = chance, began.isoformat(), team
        self._name, self._objective = f"{task}-{area}", _TASKS[task].format(area.replace("-", " "))
        self._model = chance.choice(_MODELS)
        self._other = chance.choice([model for model in _MODELS if model.family != self._model.family])
        self._seal = f"sha256:{sha256(self._name.encode()).hexdigest()}"
        self._is_sealed, self._is_blind = self._odds(0.85), self._odds(0.13)
        self._failing = [test for test in _TESTS if self._odds(1.5 * self._model.misses)]
        self._sizes = Random(self._name)
        self._plan_id: str | None = None
        self._completed = False

    def events(self) -> Iterator[SampleEvent]:
        yield from self._preparation()
        for number in range(1, _MOST_ROUNDS + 1):
            found = [self._chance.choice(_FINDINGS)] if self._odds(self._model.errs) else []
            yield from self._round(number, found)
            claim = self._event("route.selected", route="complete", acceptance=[self._objective])
            if found and self._odds(self._model.overclaims):
                yield _FalseClaim(claim)
            self._completed = not found and not (self._is_sealed and self._failing and self._odds(0.87))
            if self._completed:
                yield claim
                return
            if number == _MOST_ROUNDS or (found and self._odds(0.04)):
                yield self._event("route.selected", route="blocked", note="It needs a person's decision.")
                return
            yield self._event("route.selected", route="continue")

    def outcome(self) -> Iterator[SampleEvent]:
        if self._odds(0.08):
            return
        untested = not self._is_sealed or self._is_blind
        escaped = self._odds(0.45 if self._failing else 0.3 if untested else 0.06)
        measured = {"escaped_defect": escaped, "high_risk_escape": escaped and self._odds(0.12)}
        outcome = "succeeded" if self._completed and not (escaped and self._odds(0.3)) else "failed"
        if self._plan_id is None:
            yield self._event("outcome.recorded", outcome=outcome, **measured)
            return
        yield self._event(
            "outcome.observed",
            plan_id=self._plan_id,
            outcome=outcome,
            actual_cost={"review_units": self._chance.randint(1, 4) if self._odds(0.7) else None},
            **(measured if self._odds(0.92) else {}),
        )

    def arms(self) -> Iterator[SampleEvent]:
        """Both of the router's choices try the task on the side. They do as well, at their own prices."""
        chance, prices = Random(f"arms of {self._name}"), {model.name: model.price for model in _MODELS}
        is_easy, tokens = chance.random() < 0.77, 90_000 * chance.lognormvariate(0, 0.5)
        plan_id = PlanRecorded(subject=self._name, **_ROUTER).plan_id
        for arm in (_ROUTER["choice"], _ROUTER["baseline"]):
            outcome = "succeeded" if is_easy != (chance.random() < 0.045) else "failed"
            cost = {"project_spend_usd": round(tokens * chance.uniform(0.8, 1.2) * prices[arm] / 1e6, 2)}
            yield self._event("outcome.observed", plan_id=plan_id, arm=arm, outcome=outcome, actual_cost=cost)

    def _preparation(self) -> Iterator[SampleEvent]:
        labels = {"data": "synthetic", "team": self._team}
        goal = self._event("goal.created", objective=self._objective, labels=labels)
        yield goal | {"occurred_at": self._began}
        yield self._event("plan.recorded", subject=self._name, **_ROUTER)
        if self._is_sealed:
            author = self._model if self._is_blind else self._other
            roles = {"implementer": self._model.role(), "seal_authors": [author.role()]}
            yield self._event("roles.declared", **roles, on_violation="advisory")
            yield self._event("suite.sealed", suite="sealed", hash=self._seal, tests=_TESTS)
            if self._odds(0.03):
                yield self._event("seal.broken", note="The implementer opened the sealed folder.")
            if self._is_blind:  # tests by the implementer's own family miss what it misses
                self._failing = self._failing[:1] if self._odds(0.3) else []
        if self._odds(0.9):
            risk = self._chance.choice(("low", "low", "medium", "medium", "high"))
            inputs = samples.plan_inputs(self._name, risk, self._began)
            for verifier in inputs["verifier_pool"]["verifier_candidates"]:
                verifier["reliability"]["beta"] = self._chance.randint(2, 9)
                verifier["reliability"]["sample_count"] = self._chance.randint(30, 45)
            plan = ave_plan(**inputs, maturity="N3" if self._odds(0.9) else "N2")
            self._plan_id = plan["plan_id"]
            yield self._event("plan.frozen", plan=plan, inputs=inputs)

    def _round(self, number: int, found: list[str]) -> Iterator[SampleEvent]:
        if self._is_sealed and number > 1:
            yield self._event("hardening.started")
            self._failing = [test for test in self._failing if self._odds(0.45)]
        checks, revision = [{"name": "pytest", "result": f"{20 + number} passed"}], f"round-{number}"
        summary = "Implemented, with tests." if number == 1 else "Addressed the last round's findings."
        output = {"summary": summary, "artifacts": [f"src/{self._name}.py"], "checks": checks}
        yield self._step("generator.output", self._model, 90_000, **output, revision=revision)
        if self._is_sealed:
            results = [
                {"name": test, "status": "failed" if test in self._failing else "passed"} for test in _TESTS
            ]
            seal = {"hashes": {"sealed": self._seal}, "workspace_isolation": "strict"}
            yield self._event("tests.executed", sealed=results, revision=revision, **seal)
        findings = {"blocking": [{"summary": finding} for finding in found]}
        yield self._step("evaluator.findings", self._other, 30_000, findings=findings, checks=checks)

    def _step(self, event_type: str, model: Model, usual_tokens: int, **data: Any) -> SampleEvent:
        tokens = round(usual_tokens * self._sizes.lognormvariate(0, 0.5))
        usage = {
            "input_tokens": tokens - tokens // 10,
            "output_tokens": tokens // 10,
            "cost_usd": round(tokens * model.price / 1e6, 2),
        }
        actor = {"id": event_type.partition(".")[0], **model.role()}
        return self._event(event_type, **data, usage=usage) | {"actor": actor}

    def _event(self, event_type: str, **data: Any) -> SampleEvent:
        return {"type": event_type, "run": self._name, "data": data}

    def _odds(self, probability: float) -> bool:
        return self._chance.random() < probability
