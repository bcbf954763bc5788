"""Findings: how they are raised and settled, and which code they stand against."""
