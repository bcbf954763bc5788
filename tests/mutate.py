"""`make mutation-test`: mutmut makes small changes to the code, and runs the tests that reach each.

mutmut names a module by its path, and our package is the repository's root. So it works on a copy under
build/mutation/, which also leaves the checkout free to be edited meanwhile.
"""

import argparse
import io
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import tomllib
from contextlib import redirect_stdout
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
STAGE = PROJECT / "build" / "mutation"
_MEMORY = 3 * 2**30  # the tests themselves need more than 1 GiB
_SETTINGS = """
[tool.mutmut]
source_paths = ["evidence_ledger"]
only_mutate = {sources}
also_copy = {beside}
pytest_add_cli_args_test_selection = {tests}
pytest_add_cli_args = ["-p", "mutate", "-o", "tmp_path_retention_policy=failed"]
process_isolation = "forkserver"  # or what the first run cached would hide a mutant
disable_mutation_types = ["string.lower", "string.upper"]
use_git_change_detection = false
timeout_constant = 3.0
timeout_multiplier = 3.0
"""


def pytest_configure():
    """As a plug-in of each mutant's run, which may loop for ever, or end and leave a PostgreSQL running."""
    import pytest

    from support import postgres

    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    postgres.Server.__init__ = lambda *_, **__: pytest.skip("mutants are tried on SQLite")


def stage(sources, tests):
    settings = (PROJECT / "pyproject.toml").read_text(encoding="utf-8")
    packages = tomllib.loads(settings)["tool"]["setuptools"]["packages"]
    layers = {package.split(".")[1] for package in packages if "." in package}
    beside = ["docs", "examples", *sorted(layers)]  # as they are, for the tests that read the checkout
    copies = [(name, name) for name in ("tests", *beside)] + [(n, f"evidence_ledger/{n}") for n in layers]
    for name, copy in copies:
        shutil.rmtree(STAGE / copy, ignore_errors=True)
        shutil.copytree(PROJECT / name, STAGE / copy, ignore=shutil.ignore_patterns("__pycache__"))
    for module in PROJECT.glob("*.py*"):
        shutil.copy2(module, STAGE / "evidence_ledger")
    patterns = [f"evidence_ledger/{path.as_posix()}{'/*' if path.is_dir() else ''}" for path in sources]
    settings += _SETTINGS.format(sources=patterns, beside=beside, tests=tests)
    kept = STAGE / "pyproject.toml"
    resumes = kept.exists() and kept.read_text(encoding="utf-8") == settings
    # mutmut keeps its results in this folder, and never removes a file from it.
    shutil.rmtree(STAGE / "mutants" / ("tests" if resumes else ""), ignore_errors=True)
    kept.write_text(settings, encoding="utf-8")


def list_survivors():
    """Each mutant that no test failed on, as a diff. On a busy machine, a timeout proves nothing."""
    os.chdir(STAGE)
    from mutmut.__main__ import cli  # it reads its settings as it loads

    with redirect_stdout(io.StringIO()) as results:
        cli(["results"], standalone_mode=False)
    names = [line.split(":")[0].strip() for line in results.getvalue().splitlines()]
    with open("survivors.txt", "w", encoding="utf-8") as listing, redirect_stdout(listing):
        for name in names:
            cli(["show", name], standalone_mode=False)
    print(f"{len(names)} mutants were not killed. They are in {STAGE / 'survivors.txt'}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, help="Files or folders to mutate.")
    parser.add_argument("--tests", nargs="+", required=True, help="Files or folders of tests to choose from.")
    parser.add_argument("--workers", required=True)
    given = parser.parse_args()
    if missing := [str(path) for path in [*given.sources, *given.tests] if not Path(path).exists()]:
        parser.error(f"there is no {', '.join(missing)}")
    stage(given.sources, given.tests)
    command = [sys.executable, "-m", "mutmut", "run", "--max-children", given.workers]
    with tempfile.TemporaryDirectory() as folder:  # for what the mutants' runs leave behind
        done = subprocess.run(command, cwd=STAGE, env={**os.environ, "TMPDIR": folder})
    if not done.returncode:
        list_survivors()
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
