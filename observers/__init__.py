"""What the ledger sees for itself: git trees, seals and commands. Observers return events."""
