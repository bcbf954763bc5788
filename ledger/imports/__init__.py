"""Turns files in outside formats into events."""
