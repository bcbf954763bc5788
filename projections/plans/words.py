"""What plans, outcomes and cohorts say, for listings and timelines."""

from ..listing import text_at
from ..outcomes.words import measured, notes
from ..protocol import Data, Words


def _plan(data: Data) -> str:
    return f"{data['plan']['plan_id']} ({data['plan']['policy']['maturity']})"


def _prediction(data: Data) -> str:
    said = f"{data['policy']} chooses {data['choice']} for {data['subject']}, against {data['baseline']}"
    return f"{said}; the ledger draws which runs" if data.get("randomize") else said


def _outcome(data: Data) -> str:
    said = measured(data) or "other measurements"
    return f"{data['arm']}: {said}" if data.get("arm") else said


WORDS = {
    "plan.frozen": Words(_plan),
    "plan.recorded": Words(_prediction),
    "outcome.observed": Words(_outcome, notes),
    "outcome.amended": Words(_outcome, notes),
    "verification.reported": Words(
        lambda data: f"{data['result']['work_unit_id']}: {data['result']['status']}"
    ),
    "cohort.registered": Words(text_at("name")),
}
