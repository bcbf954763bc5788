"""What the ledger's own events say, for listings and timelines."""

from ...schemas.event_types import ANCHORED, REDACTED, REFUSED
from ..listing import each
from ..protocol import Data, Words


def _refusal(data: Data) -> str:
    attempt = data["attempt"]
    route = f" {attempt['data']['route']}" if attempt["type"] == "route.selected" else ""
    return f"{attempt['type']}{route}: {', '.join(dict.fromkeys(r['code'] for r in data['reasons']))}"


WORDS = {
    REFUSED: Words(_refusal, lambda data: (("because", reason["message"]) for reason in data["reasons"])),
    ANCHORED: Words(lambda data: f"entries up to {data['size']} existed by {data['stamped_at']}"),
    REDACTED: Words(
        lambda data: f"entry {data['seq']}: {data['reason']}", lambda data: each("erased", data["pointers"])
    ),
}
