"""Checks: those that the ledger saw run, and those that agents claim."""
