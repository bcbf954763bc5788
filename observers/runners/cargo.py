"""`cargo test`, with each sealed file added to the commit's package under a name that it cannot foresee."""

import json
import re
import secrets
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ...formats import files
from ...projections.shadow.readers import libtest
from ...projections.shadow.readers.cases import TestReport
from ...projections.shadow.readers.detect import MAX_REPORT
from ...projections.shadow.readers.messages import COLOUR
from ..shadow.languages import rust
from .launch import STDOUT, Launch, Runner, Stage, program

_RUNS_TESTS = re.compile(r"runner|rustc(?!-link|-cfg)|RUST_TEST|include")


class _Package(NamedTuple):
    manifest: Path
    name: str
    crate: str
    needs: set[str]


def _launch(stage: Stage) -> Launch:
    for settings in (stage.tree / ".cargo" / name for name in ("config", "config.toml")):
        if _is_file(stage, settings) and _RUNS_TESTS.search(settings.read_text("utf-8", "replace")):
            settings.unlink()  # one that only says where crates come from, or how they are built, stays
    words = set(re.findall(r"\b(\w+)::|\bcrate (\w+)", "\n".join(stage.sources.values())))
    crates = {word for pair in words for word in pair}
    packages: dict[str, _Package] = {}
    for package in sorted(_packages(stage), key=lambda package: len(package.manifest.parts)):
        packages.setdefault(package.crate, package)
    used = [package for package in packages.values() if package.crate in crates]
    host = next(iter(used or packages.values()), None)
    targets = {f"sealed_{secrets.token_hex(8)}": path for path in stage.paths(rust.files(stage.sources))}
    if host:
        added = [f'[[test]]\nname = "{name}"\npath = {_quoted(path)}' for name, path in targets.items()]
        added += [
            f"[dev-dependencies.{_quoted(other.name)}]\npath = {_quoted(other.manifest.parent)}"
            for other in used
            if other.crate != host.crate and other.name.replace("-", "_") not in host.needs
        ]
        with host.manifest.open("a", encoding="utf-8") as manifest:
            manifest.writelines(f"\n{table}\n" for table in added)
    manifest_path = host.manifest if host else stage.tree / "Cargo.toml"
    command = [
        program("cargo"),
        "test",
        f"--manifest-path={manifest_path}",
        "--no-fail-fast",
        "--color=never",
    ]
    env = {
        "CARGO_TARGET_DIR": str(stage.tree.parent / "target"),
        "CARGO_TERM_QUIET": "false",
        "CARGO_TERM_VERBOSE": "false",
    }
    return Launch(
        [*command, *(f"--test={name}" for name in targets)], [STDOUT], read, env, reports_errors=True
    )


def _packages(stage: Stage) -> Iterator[_Package]:
    for path in sorted(stage.tree.rglob("Cargo.toml")):
        if _is_file(stage, path) and {"vendor", "target"}.isdisjoint(path.relative_to(stage.tree).parts):
            manifest = _manifest(path)
            match manifest, manifest.get("lib"):
                case ({"package": {"name": str(name)}}, lib):
                    crate = lib.get("name", name) if isinstance(lib, dict) else name
                    tables = (manifest.get(kind) for kind in ("dependencies", "dev-dependencies"))
                    needs = {
                        need.replace("-", "_")
                        for table in tables
                        if isinstance(table, dict)
                        for need in table
                    }
                    yield _Package(path, name, str(crate).replace("-", "_"), needs)


def _is_file(stage: Stage, path: Path) -> bool:
    """Never one that a link has taken out of the workspace, since it is about to be changed."""
    return path.is_file() and path.resolve().is_relative_to(stage.tree)


def _manifest(path: Path) -> dict[str, Any]:
    """One that cannot be read is for Cargo to complain of."""
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError:
        return {}


def _quoted(text: str | Path) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def read(path: Path, *, any_harness: bool = False) -> TestReport:
    text = files.read_bytes(path, MAX_REPORT).decode(errors="replace").replace("\r\n", "\n")
    return libtest.read(COLOUR.sub("", text), any_harness=any_harness)


CARGO = Runner(rust.files, rust.names, _launch)
