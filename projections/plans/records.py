from ..records import Record, Table


class Plan(Record, frozen=True):
    run: str


PLAN_OUTCOMES = Table("plan_outcomes", "plan_id", Plan, {"run": str}, lambda p: (p.run,), indexes=("run",))
TABLES = (PLAN_OUTCOMES,)
