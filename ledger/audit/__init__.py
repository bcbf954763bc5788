"""Checks that do not trust the operator: the chain, replay, checkpoints, proofs, erasure."""
