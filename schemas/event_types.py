"""The types of event that the ledger writes itself. Any protocol may observe them."""

REFUSED = "append.refused"
ANCHORED = "checkpoint.anchored"
REDACTED = "data.redacted"
ERASED = "attachments.erased"
TOKEN_CREATED = "token.created"
TOKEN_REVOKED = "token.revoked"
