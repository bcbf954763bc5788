"""Sealed tests and the Shadow Score."""
