"""The demo's synthetic files, and plans made from them."""

from importlib import resources
from typing import Any

import orjson

from ...projections.plans.digests import work_unit_digest

SampleEvent = dict[str, Any]
_FILES = resources.files(__package__) / "files"


def events(name: str) -> list[SampleEvent]:
    return [orjson.loads(line) for line in (_FILES / name).read_bytes().splitlines()]


def plan_inputs(unit_id: str, risk: str, captured_at: str) -> dict[str, Any]:
    """The three documents of a plan, bound to one WorkUnit."""
    unit, evaluator_plan, pool = (
        orjson.loads((_FILES / name).read_bytes())
        for name in ("work-unit.json", "evaluator-plan.json", "verifier-pool.json")
    )
    unit |= {"id": unit_id, "security": {"risk_class": risk}}
    evaluator_plan["binding"] |= {"work_unit_id": unit_id, "work_unit_digest": work_unit_digest(unit)}
    pool |= {"work_unit_id": unit_id, "captured_at": captured_at}
    return {"work_unit": unit, "evaluator_plan": evaluator_plan, "verifier_pool": pool}
