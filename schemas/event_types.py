"""The types of event that belong to no protocol. The ledger writes all but the last itself."""

REFUSED = "append.refused"
ANCHORED = "checkpoint.anchored"
REDACTED = "data.redacted"
ERASED = "attachments.erased"
TOKEN_CREATED = "token.created"
TOKEN_REVOKED = "token.revoked"

CUSTOM = "x.NAME"
"""Stands for each of the orchestrator's own types."""
CUSTOM_PREFIX = "x."
CUSTOM_PATTERN = r"^x\.[A-Za-z0-9_][A-Za-z0-9_.:/-]{0,199}$"
