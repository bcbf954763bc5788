"""Runs a required check on a change and on its base, and compares their tests."""
