"""The trace that an append belongs to, as a W3C `traceparent`."""

import re
import sys

KEY = "traceparent"
"""In an entry's metadata, and among a request's headers."""
# A later version may add fields, which are left out. Ids of all zeros mean that there is no trace.
_FORM = re.compile("(?!ff)([0-9a-f]{2})-((?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2})(-.*)?")


def current() -> str | None:
    """The `traceparent` of OpenTelemetry's current span. A program that has not imported it has none."""
    if "opentelemetry.trace" not in sys.modules:
        return None
    from opentelemetry.trace import get_current_span

    span = get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}" if span.is_valid else None


def of_header(header: str) -> str | None:
    """The standard has a receiver ignore one that is malformed."""
    found = _FORM.fullmatch(header.strip())
    return f"00-{found[2]}" if found and not (found[1] == "00" and found[3]) else None
