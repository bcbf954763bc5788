"""Evaluations: what an evaluator is told, and what its answer changes."""
