"""The event that records a refusal."""

from typing import Any

from pydantic import Field

from .base import Closed


class RefusalReason(Closed):
    code: str
    message: str


class AppendRefused(Closed):
    """An event that broke a rule. The ledger writes this itself."""

    attempt: dict[str, Any] = Field(description="The event as it was sent.")
    reasons: list[RefusalReason]
