"""What the ledger's own events say, for listings and timelines."""

import orjson

from ...formats.figures import counted
from ...schemas.event_types import ANCHORED, CUSTOM, ERASED, REDACTED, REFUSED, TOKEN_CREATED, TOKEN_REVOKED
from ..listing import each
from ..protocol import Data, Words


def _refusal(data: Data) -> str:
    attempt = data["attempt"]
    route = f" {attempt['data']['route']}" if attempt["type"] == "route.selected" else ""
    return f"{attempt['type']}{route}: {', '.join(dict.fromkeys(r['code'] for r in data['reasons']))}"


def _token(data: Data) -> str:
    runs = f", in the runs {', '.join(data['runs'])}" if data["runs"] else ""
    return f"{data['name']}: {' and '.join(data['scopes'])}{runs}"


def _custom(data: Data) -> str:
    said = ((key, value) for key, value in data.items() if not key.startswith("_"))
    return ", ".join(f"{key}: {it if isinstance(it, str) else orjson.dumps(it).decode()}" for key, it in said)


WORDS = {
    CUSTOM: Words(_custom),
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
