"""The options for what stands beside a step's data."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ..filters import pairs


def envelope_options(command: Callable[..., None]) -> Callable[..., None]:
    """`--metadata` and `--expected-seq`, as the argument `envelope`."""

    @click.option(
        "--metadata",
        multiple=True,
        metavar="NAME=VALUE",
        callback=pairs,
        help="Your own. It is published with the entry.",
    )
    @click.option(
        "--expected-seq",
        type=click.IntRange(0),
        metavar="SEQ",
        help="Refuse unless this is the run's latest accepted entry, or 0 for a new run.",
    )
    @wraps(command)
    def with_envelope(*, metadata: dict[str, str] | None, expected_seq: int | None, **given: Any) -> None:
        command(envelope={"metadata": metadata, "expected_seq": expected_seq}, **given)

    return with_envelope
