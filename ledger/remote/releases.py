"""A client and a service tell each other their release, in a header of each request and answer.

The documented routes serve any release. Those under `/v1/client/` may change their arguments, their answers
and their meaning with each release, so they serve only their own.
"""

import re

RELEASE = "0.3.0"
HEADER = "Evidence-Ledger-Release"
INTERNAL = "/v1/client/"
_UNNAMED = "0.2.0 or earlier"  # those send no header


def is_older(release: str | None, than: str | None) -> bool:
    return _numbers(release) < _numbers(than)


def advice(client: str | None, service: str | None) -> str:
    """Which of two releases that differ has to be upgraded."""
    side, to = ("client", service) if is_older(client, service) else ("service", client)
    return (
        f"the client is evidence-ledger {_shown(client)}, and the service is {_shown(service)}. "
        f"Upgrade the {side} to {_shown(to)}."
    )


def mismatch(client: str | None, service: str | None) -> str:
    return f"this needs a client and a service of the same release, but {advice(client, service)}"


def possible_cause(client: str | None, service: str | None) -> str:
    return f"if the request is right, the cause may be that {advice(client, service)}"


def _numbers(release: str | None) -> tuple[int, ...]:
    found = re.match(r"([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})", release or "")
    return tuple(map(int, found.groups())) if found else ()


def _shown(release: str | None) -> str:
    return ".".join(map(str, _numbers(release))) or _UNNAMED
