"""Carries evidence to a merge, and gathers it there for the gate."""
