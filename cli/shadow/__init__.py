"""The commands for sealed tests."""
