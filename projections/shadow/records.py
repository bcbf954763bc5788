from ..records import Record, Table


class Shadow(Record, frozen=True):
    pass


SHADOW_SCORES = Table(
    "shadow_scores", "run", Shadow, {"shadow_score": float, "advisory": bool}, lambda s: (None, None)
)
TABLES = (SHADOW_SCORES,)
