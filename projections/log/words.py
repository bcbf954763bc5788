"""What the ledger's own events say, for listings and timelines."""

from ...formats.figures import counted
from ...schemas.event_types import ANCHORED, ERASED, REDACTED, REFUSED, TOKEN_CREATED, TOKEN_REVOKED
from ..listing import each
from ..protocol import Data, Words


def _refusal(data: Data) -> str:
    attempt = data["attempt"]
    route = f" {attempt['data']['route']}" if attempt["type"] == "route.selected" else ""
    return f"{attempt['type']}{route}: {', '.join(dict.fromkeys(r['code'] for r in data['reasons']))}"


def _token(data: Data) -> str:
    runs = f", in the runs {', '.join(data['runs'])}" if data["runs"] else ""
    return f"{data['name']}: {' and '.join(data['scopes'])}{runs}"


WORDS = {
    REFUSED: Words(_refusal, lambda data: (("because", reason["message"]) for reason in data["reasons"])),
    ANCHORED: Words(lambda data: f"entries up to {data['size']} existed by {data['stamped_at']}"),
    REDACTED: Words(
        lambda data: f"entry {data['seq']}: {data['reason']}", lambda data: each("erased", data["pointers"])
    ),
    ERASED: Words(
        lambda data: f"{counted(len(data['attachments']), 'attachment')}: {data['reason']}",
        lambda data: each("of entry", [*dict.fromkeys(one["seq"] for one in data["attachments"])]),
    ),
    TOKEN_CREATED: Words(_token),
    TOKEN_REVOKED: Words(_token),
}
