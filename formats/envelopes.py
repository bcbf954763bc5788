"""Takes a model's reply out of what an agent's command line prints around it."""

from dataclasses import dataclass
from typing import Any

from ..errors import Malformed
from . import strict_json


@dataclass(frozen=True, slots=True)
class UnwrappedReply:
    text: str
    usage: dict[str, Any] | None = None


def unwrap(text: str) -> UnwrappedReply:
    """Knows `claude -p --output-format json`, also with `--verbose`, and `stream-json`."""
    last = _last_message(text)
    if last.get("type") != "result" or "subtype" not in last or "findings" in last:
        return UnwrappedReply(text)
    said = last.get("result") if isinstance(last.get("result"), str) else ""
    if last.get("is_error") or last["subtype"] != "success" or last.get("stop_reason") == "max_tokens":
        raise Malformed(f"the agent did not finish ({last['subtype']}): {said!r:.200}")
    if last.get("structured_output") is not None:
        said = f"{said}\n{strict_json.encode(last['structured_output']).decode()}"
    return UnwrappedReply(str(said), _usage(last))


def _last_message(text: str) -> dict[str, Any]:
    if '"subtype"' not in text:
        return {}
    try:
        values = [value for _, value in strict_json.decode_each(text)]
    except Malformed:  # no envelope, so whoever reads the text names its fault
        return {}
    messages = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    typed = all(isinstance(message, dict) and "type" in message for message in messages)
    return messages[-1] if messages and typed else {}


def _usage(envelope: dict[str, Any]) -> dict[str, Any] | None:
    counts = envelope["usage"] if isinstance(envelope.get("usage"), dict) else {}
    usage: dict[str, Any] = {}
    # Tokens read from a cache, or written to it, are input too.
    for kind in ("input_tokens", "output_tokens"):
        if tokens := [count for key, count in counts.items() if key.endswith(kind) and type(count) is int]:
            usage[kind] = sum(tokens)
    if isinstance(cost := envelope.get("total_cost_usd"), int | float):
        usage["cost_usd"] = cost
    return usage or None
