"""The kinds of value that plans, their inputs and their outcomes share."""

import re
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ...schemas.base import AnyCase

MAX_AMOUNT = 1e15
"""Far above any real cost, and low enough that no sum of them overflows."""


def _whole(number: Any) -> Any:
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _revision(text: str) -> str:
    if not is_revision(text):
        raise ValueError(f"must be a commit's full 40 hexadecimal digits, not {text[:60]!r}")
    return text.strip().lower()


def _digest(text: str) -> str:
    if not re.fullmatch("sha256:[0-9a-f]{64}", text.strip().lower()):
        raise ValueError(f"must be sha256: and 64 hexadecimal digits, not {text[:80]!r}")
    return text.strip().lower()


def _maturity(word: Any) -> Any:
    return word.strip().upper() if isinstance(word, str) else word


def is_revision(text: str | None) -> bool:
    return text is not None and re.fullmatch("[0-9a-fA-F]{40}", text.strip()) is not None


def distinct(ids: list[str], what: str) -> list[str]:
    for name, count in Counter(ids).most_common(1):
        if count > 1:
            raise ValueError(f"the {what} id {name[:80]!r} is repeated; list each once")
    return ids


Amount = Annotated[float, Field(ge=0, le=MAX_AMOUNT, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Margin = Annotated[float, Field(gt=0, lt=1, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=10**15), BeforeValidator(_whole)]
PositiveCount = Annotated[int, Field(ge=1, le=10**15), BeforeValidator(_whole)]
Revision = Annotated[str, AfterValidator(_revision)]
PrefixedDigest = Annotated[str, AfterValidator(_digest)]
Maturity = Annotated[Literal["N1", "N2", "N3"], BeforeValidator(_maturity)]
RiskClass = Annotated[Literal["low", "medium", "high", "critical"], AnyCase]
