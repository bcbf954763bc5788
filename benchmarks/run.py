"""Measures the figures of docs/explanation/performance.md. Run it on an idle machine."""

import platform
import sqlite3
import tempfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import click
import large
import scale
import startup
import throughput
import writers
from measure import seconds

import report

PARTS = (
    *("appends", "together", "bulk", "stages", "writers", "startup", "report", "shadow", "plans", "outcomes"),
    *("postgres", "attachments", "followers", "mirror"),
    *("large", "proofs", "hooks", "attestations"),  # these share one large ledger
)
SLOW_PARTS = ("memory", "large-report")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS + SLOW_PARTS))
@click.option("--quick", is_flag=True, help="Small sizes, to see that it runs.")
def main(parts: tuple[str, ...], quick: bool) -> None:
    """Run the named parts, or all but memory and large-report. The temporary folder must be on a disk."""
    print(
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"eventsourcing {version('eventsourcing')}"
    )
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as folder:
            print(f"({part} took {seconds(_run, part, Path(folder), quick):.0f} s)\n", flush=True)


def _run(part: str, folder: Path, quick: bool) -> None:
    match part:
        case "appends":
            throughput.single_appends(folder, 500 if quick else 5_000)
        case "together":
            throughput.together(folder, 640 if quick else 6_400)
        case "bulk":
            throughput.bulk(folder, 5_000 if quick else 50_000)
        case "large":
            scale.latency(folder, large.ledger(quick), 100 if quick else 10_000)
        case "memory":
            scale.memory(folder, large.ledger(quick), large.size(quick))
        case "large-report":
            report.large(500 if quick else 100_000)
        case "writers":
            writers.contend(folder, 1 if quick else 5)
        case "startup":
            startup.processes(folder, 3 if quick else 15)
        case _:
            import_module(part).main(quick)


if __name__ == "__main__":
    main()
