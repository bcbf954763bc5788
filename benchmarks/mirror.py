"""`mirror` with 1% new entries, beside `replay` of the same synthetic log. Both are whole commands."""

import subprocess
import tempfile
from itertools import islice
from pathlib import Path

import workload
from measure import SCRIPT, seconds, show

from evidence_ledger import Ledger


def main(quick: bool) -> None:
    size = 5_000 if quick else 100_000
    events = workload.events(size)
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-bench-") as folder:
        source, copy = Path(folder, "source.db"), Path(folder, "copy.db")
        with Ledger.open(source) as ledger:
            ledger.append_many(islice(events, size - size // 100))
            first = seconds(_run, copy, "mirror", source)
            ledger.append_many(events)
        update, replay = seconds(_run, copy, "mirror", source), seconds(_run, source, "replay")
    for name, taken in ((f"mirror of {size:,}: the first", first), ("mirror: 1% new", update)):
        show(name, f"{taken:.2f} s; replay {replay:.1f} s; ratio {taken / replay:.3f}")


def _run(ledger: Path, *arguments: object) -> None:
    subprocess.run([SCRIPT, "--ledger", ledger, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
