"""Figures across the protocols."""

from .base import Base


class Analysis(Base):
    pass
