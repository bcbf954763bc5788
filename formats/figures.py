"""How figures are spelled, alike in the terminal and on the page."""

import math


def percent(share: float | None) -> str:
    """A share of 1. Rounding never makes "some" read as none or as all."""
    if share is None:
        return "-"
    if 0 < share < 0.0995:
        return f"{share:.1%}" if share >= 0.0005 else "<0.1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def mean(name: str, value: float) -> str:
    """In the unit of the figure with this name."""
    if name == "cost_usd":
        return dollars(value)
    return f"{value:,.0f}" if name.endswith("tokens") else f"{value:.1f}{'%' * name.endswith('score')}"


def amount(value: float, least_decimals: int = 0) -> str:
    """To three significant figures or the whole number, and never with an exponent."""
    decimals = min(9, 2 - math.floor(math.log10(abs(value)))) if value else 0
    whole, _, fraction = f"{value:,.{max(decimals, least_decimals)}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(least_decimals, '0')}".rstrip(".")


def dollars(value: float) -> str:
    return f"{'-' * (value < 0)}${amount(abs(value), 2)}"


def points(share: float) -> str:
    """A difference between two shares of 1."""
    return f"{100 * share:+.1f}"


def duration(seconds: float) -> str:
    """In its largest unit. A lead time is negative when the outcome came first."""
    units = (("days", 86_400), ("h", 3600), ("min", 60))
    unit, size = next(((unit, size) for unit, size in units if abs(seconds) >= 2 * size), ("s", 1))
    return f"{seconds / size:,.1f} {unit}"
