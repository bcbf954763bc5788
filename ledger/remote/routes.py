"""The service's routes. The server and the client are both made from this one table."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, get_type_hints

HEALTH = "/v1/health"
EVENTS = "/v1/events"
BATCH = "/v1/events/batch"
EACH = "/v1/events/each"
ATTACHMENT = "/v1/events/{seq}/attachments/{name}"
LOG = "/v1/log"
REPORT = "/report"

RETRY_KEY = "Idempotency-Key"
JSON_LINES = "application/x-ndjson"
ARRAY_END = b"\n]\n"
"""An array that is streamed has an item on each line. One that lacks this end was cut short."""
FORM = "multipart/form-data"
EVENT_PART, ATTACHMENT_PART = "event", "attachment"

_MODULES = {
    "attachments": "ledger.reads.attachments",
    "attestation": "ledger.attestation.contents",
    "audit": "ledger.audit.prove",
    "cohorts": "projections.plans.cohorts.reads",
    "gates": "ledger.reads.gates",
    "loops": "projections.loops.reads",
    "names": "projections.runs",
    "outcomes": "projections.outcomes.reads",
    "owner": "projections.loops.stops.owner",
    "pages": "ledger.reads.pages",
    "plans": "projections.plans.reads",
    "pools": "ledger.reads.pools",
    "recent": "projections.loops.findings.recent",
    "rehearsal": "ledger.reads.rehearsal",
    "runs": "ledger.reads.runs",
    "shadow": "projections.shadow.reads",
    "stats": "ledger.reads.stats",
    "stops": "projections.loops.stops.advice",
}


@dataclass(frozen=True, slots=True)
class Route:
    """Where one read is asked.

    Arguments that the path does not name go in the query of a GET, or the JSON body of a POST. Every route
    is open to the read scope. One that is `for_appenders` is open to the append and agent scopes too, so it
    must show nothing of sealed tests beyond `shadow feedback`.
    """

    path: str
    name: str
    """`module.function`. Each of `_MODULES` loads on first use, to keep a client's start-up short."""
    for_appenders: bool = False
    method: Literal["GET", "POST"] = "GET"
    without: str | None = None
    """An argument of the read that only another of its routes takes."""
    is_text: bool = False
    """The answer is plain text in a standard format, and not JSON."""
    for_confined: bool = False
    """It finds runs only through its History, so a token that is confined to some can be shown those alone.
    The same must hold of one that is `for_appenders`. Any other serves that token only on a named run."""
    for_owner: bool = False
    """It is the gate, which is open to the append scope for that token's own runs."""

    @property
    def qualified_name(self) -> str:
        module, function = self.name.split(".")
        return f"evidence_ledger.{_MODULES[module]}.{function}"

    @property
    def read(self) -> Callable[..., Any]:
        module, _, function = self.qualified_name.rpartition(".")
        read: Callable[..., Any] = getattr(import_module(module), function)
        return read

    @property
    def result(self) -> Any:
        return get_type_hints(self.read)["return"]

    @property
    def path_names(self) -> list[str]:
        return re.findall(r"{(\w+)}", self.path)


# A read that has several routes is asked at the first whose path can be filled in.
SECTIONS = {
    "Log": (
        Route(EVENTS, "pages.events", for_confined=True),
        Route("/v1/events/{seq}", "attachments.entry"),
        Route("/v1/size", "runs.size", for_appenders=True),
    ),
    "Runs": (
        Route("/v1/runs", "runs.runs", for_confined=True),
        Route("/v1/runs/{run}", "runs.status"),
        Route("/v1/runs/{run}/gate", "gates.gate", without="terms", for_owner=True),
        Route("/v1/runs/{run}/loop", "loops.loop_status", for_appenders=True),
        Route("/v1/runs/{run}/outcome", "outcomes.run_outcome", for_appenders=True),
        Route("/v1/runs/{run}/packet", "loops.packet"),
        Route("/v1/status", "runs.status"),
        Route("/v1/gate", "gates.gate", without="terms"),
        Route("/v1/runs/{run}/gate", "gates.gate", method="POST", for_owner=True),
        Route("/v1/gate", "gates.gate", method="POST"),
    ),
    "Sealed tests": (
        Route("/v1/runs/{run}/shadow", "shadow.shadow_status"),
        Route("/v1/runs/{run}/shadow/feedback", "shadow.feedback", for_appenders=True),
        Route("/v1/runs/{run}/shadow/report", "shadow.shadow_report"),
        Route("/v1/shadow/feedback", "shadow.feedback", for_appenders=True),
        Route("/v1/shadow/report", "shadow.shadow_report"),
    ),
    "Plans and figures": (
        Route("/v1/plans/{plan_id}", "plans.plan"),
        Route("/v1/plans/{plan_id}/standing", "plans.standing", for_appenders=True),
        Route("/v1/plans/{plan_id}/outcome", "plans.outcome_record"),
        Route("/v1/cohorts", "cohorts.cohort"),
        Route("/v1/cohorts/summary", "cohorts.summary"),
        Route("/v1/cohorts/comparison", "cohorts.compare"),
        Route("/v1/cohorts/promotion", "cohorts.promotion"),
        Route("/v1/verifiers/records", "pools.track_records", method="POST"),
        Route("/v1/stats", "stats.stats"),
    ),
    "Audit": (
        Route("/v1/checkpoint", "audit.checkpoint", is_text=True, for_confined=True),
        Route("/v1/events/{seq}/proof", "audit.proof", is_text=True),
        Route("/v1/consistency", "audit.consistency", for_confined=True),
    ),
    "For the command line": (
        Route("/v1/client/events/{seq}/attachments/{name}/start", "attachments.start"),
        Route("/v1/client/attestation", "attestation.contents"),
        Route("/v1/client/holdings", "attestation.holdings", for_confined=True),
        Route("/v1/client/latest-run", "runs.latest_run", for_appenders=True),
        Route("/v1/client/run-names", "names.run_names", for_appenders=True),
        Route("/v1/client/run-of-id", "runs.run_of_id", for_appenders=True),
        Route("/v1/client/loop-for", "loops.loop_for", for_appenders=True),
        Route("/v1/client/loop-context", "loops.loop_context", for_appenders=True),
        Route("/v1/client/last-run", "recent.last_run", for_appenders=True),
        Route("/v1/client/unfinished", "recent.unfinished", for_appenders=True, method="POST"),
        Route("/v1/client/reviewed-lines", "recent.reviewed_lines", for_appenders=True),
        Route("/v1/client/lapsed-blockers", "recent.lapsed_blockers", for_appenders=True),
        Route("/v1/client/answered", "recent.answered", for_appenders=True, method="POST"),
        Route("/v1/client/last-output", "loops.last_output", for_appenders=True),
        Route("/v1/client/waiver", "loops.waiver", for_appenders=True, method="POST"),
        Route("/v1/client/recorded-check", "loops.recorded_check", for_appenders=True),
        Route("/v1/client/runs/{run}/gate-facts", "gates.facts", method="POST"),
        Route("/v1/client/gate-facts", "gates.facts", method="POST"),
        Route("/v1/client/reviews", "gates.reviews", for_appenders=True, method="POST"),
        Route("/v1/client/own-run", "owner.own_run", for_appenders=True),
        Route("/v1/client/stop-advice", "stops.advice", for_appenders=True),
        Route("/v1/client/is-proven", "stops.is_proven", for_appenders=True),
        Route("/v1/client/latest-in", "loops.latest_in", for_appenders=True),
        Route("/v1/client/shadow-run-for", "shadow.shadow_run_for", for_appenders=True),
        Route("/v1/client/match-seal", "shadow.match_seal", for_appenders=True, method="POST"),
        Route("/v1/client/plan-for", "plans.plan_for", for_appenders=True),
        Route("/v1/client/choices-for", "plans.choices_for", for_appenders=True, method="POST"),
        Route("/v1/client/joining", "plans.joining", for_appenders=True),
        Route("/v1/client/amends-run", "plans.amends_run", for_appenders=True),
        Route("/v1/client/makers", "outcomes.makers", for_appenders=True, method="POST"),
        Route("/v1/client/rehearse", "rehearsal.rehearse", for_appenders=True, method="POST"),
        Route("/v1/client/survey", "stats.survey"),
    ),
}
ROUTES = tuple(route for section in SECTIONS.values() for route in section)


def route_of(read: Callable[..., Any], given: Collection[str]) -> Route:
    name = f"{read.__module__}.{read.__name__}"
    for route in ROUTES:
        fits = route.without not in given and all(argument in given for argument in route.path_names)
        if route.qualified_name == name and fits:
            return route
    raise LookupError(f"no route serves {name} with the arguments {sorted(given)}")
