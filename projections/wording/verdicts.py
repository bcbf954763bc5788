"""A review's own verdict. One whose whole value approves is taken at its word."""

import re
from collections.abc import Mapping
from typing import Any

from ...formats.keys import plain_key
from . import stance
from .patterns import any_of

KEYS = ("verdict", "overallcorrectness", "decision", "approved")
"""Each of these is a verdict. The first that a review has is its own."""
LOOSE_KEYS = ("status", "result", "recommendation")
"""These may also say that the review itself is "ok" or "complete", which approves nothing."""
_MAX_LENGTH = 80
_REMARKS = any_of(
    "findings?, nits?, comments?, notes?, suggestions?, remarks?, observations?, recommendations?, warnings?",
    "follow ups?, residual risks?",
)
_APPROVAL = any_of("approved?, accept(?:ed)?, pass(?:ed)?, lgtm, (?:ready|safe|ok) to merge")
_PRAISE = any_of("(?:patch is )?correct, looks good(?: to me)?, ok, ship(?: it)?, merge, clean, yes, true")
_WHOLE = re.compile(
    rf"[ ✅✔👍🟢\ufe0f]*(?:(?P<approval>{_APPROVAL})|{_PRAISE})"
    rf"(?: with (?:(?:minor|non ?blocking|low) )?{_REMARKS})?[ .!✅✔👍🟢\ufe0f]*"
)


def key_of(review: Mapping[str, Any]) -> str | None:
    """Under which key the review gives its verdict, if it gives one."""
    spelled = {plain_key(key): key for key in review}
    if own := next((spelled[name] for name in KEYS if name in spelled), None):
        return own
    loose = (spelled[name] for name in LOOSE_KEYS if name in spelled)
    return next((key for key in loose if _is_decided(review[key])), None)


def approves(review: Mapping[str, Any]) -> bool:
    return bool(review) and (key := key_of(review)) is not None and is_approval(review[key])


def is_approval(value: Any) -> bool:
    return value is True or _whole(value) is not None


def _is_decided(value: Any) -> bool:
    if found := _whole(value):
        return found["approval"] is not None
    return isinstance(value, str) and stance.of_verdict(value) == "rejects"


def _whole(value: Any) -> re.Match[str] | None:
    is_short = isinstance(value, str) and len(value) <= _MAX_LENGTH
    return _WHOLE.fullmatch(stance.spoken(value)) if is_short else None
