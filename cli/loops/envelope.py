"""The options for what stands beside a step's data."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ...errors import UsageError


def envelope_options(command: Callable[..., None]) -> Callable[..., None]:
    """`--metadata` and `--expected-seq`, as the argument `envelope`."""

    @click.option(
        "--metadata", multiple=True, metavar="NAME=VALUE", help="Your own. It is published with the entry."
    )
    @click.option(
        "--expected-seq",
        type=click.IntRange(0),
        metavar="SEQ",
        help="Refuse unless this is the run's latest accepted entry, or 0 for a new run.",
    )
    @wraps(command)
    def with_envelope(*, metadata: tuple[str, ...], expected_seq: int | None, **given: Any) -> None:
        named = dict(pair("--metadata", each) for each in metadata)
        command(envelope={"metadata": named or None, "expected_seq": expected_seq}, **given)

    return with_envelope


def pair(option: str, text: str) -> tuple[str, str]:
    name, found, value = text.partition("=")
    if not found:
        raise UsageError(f"{option} takes a name, = and a value, not {text!r}")
    return name, value
