"""What `push` and `attest` refuse: a credential that an entry quotes, and the prompts in a rules 2 run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from ...errors import Reason
from ...formats import strict_json
from ...ledger.entry import Entry
from .. import credentials

_OVERRIDE = "Or publish it as it is, with --allow-private."
_IF_NOT = "If it cannot be erased, revoke it. One that is revoked, or no secret, can go with --allow-private."
_PLAIN_WORD = re.compile("[a-z]{1,9}")
"""A test database's password, such as `postgres`, is said for other reasons too."""
_HOOKS_OUTPUT = ("generator.output", "hook")


def in_entries(entries: Sequence[Entry]) -> list[Reason]:
    """No message repeats the secret, since an agent or a CI log may be what reads it."""
    sent = [(entry, strict_json.parse(entry.data)) for entry in entries if entry.data]
    policies = {entry.run: _policy(data) for entry, data in sent if entry.type == "goal.created"}
    committed = {text for policy in policies.values() for text in _texts(policy)}  # so it is public already
    reasons = []
    for entry, data in sent:
        where = f"entry {entry.seq}" + (f" of the run {entry.run}" if entry.run else "")
        if _may_hold_prompts(entry, data, policies.get(entry.run)):
            message = f"{where} is from before prompts were kept apart. It may hold one, and be named by it."
            step = "Ask the agent to prove the change anew, beginning with `loop start OBJECTIVE`."
            reasons.append(Reason("push.prompt", f"{message} {step} {_OVERRIDE}"))
        elif kinds := _kinds(text for text in _texts(data) if text not in committed):
            message = f"{where} quotes what looks like a credential ({kinds}), as `show {entry.seq}` shows."
            step = "Erase it with `evidence-ledger redact --text SECRET --reason WHY`, and try again."
            reasons.append(Reason("push.credential", f"{message} {step} {_IF_NOT}"))
    return reasons


def in_approvals(approvals: Iterable[str]) -> list[Reason]:
    if not (kinds := _kinds(strict_json.parse(data)["reason"] for data in approvals)):
        return []
    message = f"an approval's reason quotes what looks like a credential ({kinds})."
    return [Reason("push.credential", f"{message} Approve again, with another reason. {_OVERRIDE}")]


def _may_hold_prompts(entry: Entry, data: dict[str, Any], policy: dict[str, Any] | None) -> bool:
    """Under rules 2, hooks made a prompt the objective, and a last message the summary."""
    if entry.rules != 2 or policy is None or policy.get("hooks", {}).get("record_prompts") is False:
        return False
    return (
        "session" in data if entry.type == "goal.created" else (entry.type, entry.recorder) == _HOOKS_OUTPUT
    )


def _policy(goal: dict[str, Any]) -> dict[str, Any] | None:
    match goal:
        case {"git_checkout": {"policy": dict(policy)}}:
            return policy
    return None


def _kinds(texts: Iterable[str]) -> str:
    text = "\n".join(texts)
    found = (it for it in credentials.found(text) if not _PLAIN_WORD.fullmatch(text, it.start, it.end))
    return ", ".join(dict.fromkeys(each.kind for each in found))


def _texts(value: Any) -> Iterator[str]:
    """Each string, and again with its key or option, which may be all that marks it as a password."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (f'{key}="{each}"' for key, each in value.items() if isinstance(each, str))
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        words = pairwise(each for each in value if isinstance(each, str))
        yield from (f'{option}="{each}"' for option, each in words if option.startswith("-"))
        yield from chain.from_iterable(map(_texts, value))
