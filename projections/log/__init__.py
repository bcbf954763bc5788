"""The events that the ledger writes about its own log, and the orchestrator's own, which no rule judges."""
