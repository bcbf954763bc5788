"""Figures across the three protocols."""
