"""The `data` of the events that the ledger writes itself, and of the orchestrator's own."""

from typing import Annotated, Any

from pydantic import Field

from ...schemas.base import Closed, Instant, Name, Open, Text

_Position = Annotated[int, Field(ge=1)]


class CustomEvent(Open):
    """An event of the orchestrator's own, such as `x.tool.called`. It changes no verdict."""


class CheckpointAnchored(Closed):
    """A timestamp authority vouched that the first `size` entries existed by `stamped_at`."""

    size: _Position
    stamped_at: Instant = Field(description="The token's time, with its accuracy added.")
    checkpoint: str = Field(description="The text that was stamped: a checkpoint, signed or not.")
    token: str = Field(description="The authority's RFC 3161 response, in base64.")
    authority: str = Field(description="Where the token came from. Only its signature earns trust.")


class DataRedacted(Closed):
    """Text was erased from an earlier entry, whose data is attested from here on."""

    seq: _Position
    pointers: list[str] = Field(min_length=1, description="What was erased, as JSON Pointers into `data`.")
    reason: Text
    data_hash: str = Field(pattern="^[0-9a-f]{64}$", description="The salted hash of the entry's new data.")


class ErasedAttachment(Closed):
    """It is not named, since its name may hold the text that was erased."""

    seq: _Position
    digest: str = Field(pattern="^[0-9a-f]{64}$")


class AttachmentsErased(Closed):
    """The bytes and the salts of earlier entries' attachments were removed. No entry changed."""

    attachments: list[ErasedAttachment] = Field(min_length=1)
    reason: Text
    before: Instant | None = Field(None, description="For retention: their entries are older than this.")


class TokenChanged(Closed):
    """A token of the service was made, or revoked. Neither its secret nor its hash is recorded."""

    name: Name = Field(description="The recorder of all that the token appends.")
    scopes: list[str]
    runs: list[str] = Field(description="The patterns of the runs that it is confined to, if it is.")


class RefusalReason(Closed):
    code: str
    message: str


class AppendRefused(Closed):
    """An event that broke a rule. The ledger writes this itself."""

    attempt: dict[str, Any] = Field(description="The event as it was sent.")
    reasons: list[RefusalReason]
