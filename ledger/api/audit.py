"""Auditing, exporting and restoring the log."""

from .base import Base


class Audit(Base):
    pass
