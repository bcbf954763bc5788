"""How figures are spelled, alike in the terminal and on the page."""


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
        return f"${value:,.2f}" if value >= 0.1 or not value else f"${value:.2g}"
    return f"{value:,.0f}" if name.endswith("tokens") else f"{value:.1f}{'%' * name.endswith('score')}"


def duration(seconds: float) -> str:
    """In its largest unit. A lead time is negative when the outcome came first."""
    units = (("days", 86_400), ("h", 3600), ("min", 60))
    unit, size = next(((unit, size) for unit, size in units if abs(seconds) >= 2 * size), ("s", 1))
    return f"{seconds / size:,.1f} {unit}"
