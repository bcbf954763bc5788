"""Frozen plans, their outcomes, and the rules against hindsight."""
