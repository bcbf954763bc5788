"""The envelope that a client sends."""

from typing import Any

from pydantic import Field

from .base import Closed, Either, Instant, Name
from .usage import AnyUsage


class Actor(Closed):
    """Who produced an event's content."""

    id: Name | None = None
    model: Name | None = None
    family: Name | None = Field(None, description="Added to the families that `model` is known to have.")


class Event(Closed):
    """One thing that happened in a run."""

    type: str
    run: Name | None = Field(None, description="The piece of work. Events about the whole ledger have none.")
    id: Name | None = Field(None, description="Unique in the ledger. Send it again to retry safely.")
    occurred_at: Instant | None = Field(None, description="When the caller says that it happened.")
    actor: Either[Name, Actor] | None = None
    data: Any = Field(description="An object, or the model of this type of event.")
    metadata: dict[str, Any] | None = Field(
        None, description="The sender's own, up to 8 KiB. No rule reads it. It is published with the entry."
    )
    usage: AnyUsage | None = None
    expected_seq: int | None = Field(
        None,
        ge=0,
        lt=2**63,
        description="The position of the run's latest accepted entry, or 0 for a new run.",
    )
