"""What the installed scripts call. It imports nothing of ours, so that it can answer for a failure to load.

Python would exit 1, which here is a verdict. Once a script has loaded, `exits.run` takes over.
"""

import sys
from functools import partial
from importlib import import_module


def _start(module: str) -> None:
    try:
        import_module(f".{module}", __package__).main()
    except Exception as error:  # too little memory, or a broken install
        print(f"error: cannot run, so no verdict was reached: {error!r:.300}", file=sys.stderr)
        sys.exit(4)


evidence_ledger = partial(_start, "main")
loop_evidence = partial(_start, "loop_evidence")
shadow_score = partial(_start, "shadow_score")
