"""Reading sealed tests' scores and reports."""

from .base import Base


class Shadow(Base):
    pass
