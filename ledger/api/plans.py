"""Reading plans, outcomes and cohorts."""

from .base import Base


class Plans(Base):
    pass
