"""`cargo test`, with each sealed file added to the commit's package under a name that it cannot foresee."""

import json
import re
import secrets
import tomllib
from collections.abc import Iterable, Iterator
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
    targets = {f"sealed_{secrets.token_hex(8)}": path for path in stage.paths(rust.files(stage.sources))}
    packages = sorted(_packages(stage), key=lambda package: len(package.manifest.parts))
    hosts = (
        _among_own_tests(packages, targets) if stage.is_overlay else _in_one_package(stage, packages, targets)
    )
    manifest = hosts[0].manifest if hosts else stage.tree / "Cargo.toml"
    command = [program("cargo"), "test", f"--manifest-path={manifest}", "--no-fail-fast", "--color=never"]
    command += [f"--package={host.name}" for host in hosts if len(hosts) > 1]
    env = {
        "CARGO_TARGET_DIR": str(stage.tree.parent / "target"),
        "CARGO_TERM_QUIET": "false",
        "CARGO_TERM_VERBOSE": "false",
    }
    return Launch(
        [*command, *(f"--test={name}" for name in targets)], [STDOUT], read, env, reports_errors=True
    )


def _among_own_tests(packages: list[_Package], targets: dict[str, str]) -> list[_Package]:
    """Each file goes to the package that it lies in."""
    hosts = {}
    for name, path in targets.items():
        if around := [each for each in packages if Path(path).is_relative_to(each.manifest.parent)]:
            hosts[around[-1].manifest] = around[-1]
            _append(around[-1], [_target(name, path)])
    return list(hosts.values())


def _in_one_package(stage: Stage, packages: list[_Package], targets: dict[str, str]) -> list[_Package]:
    """All go to the first package that the tests use, which gets the others as dependencies."""
    words = set(re.findall(r"\b(\w+)::|\bcrate (\w+)", "\n".join(stage.sources.values())))
    crates = {word for pair in words for word in pair}
    by_crate: dict[str, _Package] = {}
    for package in packages:
        by_crate.setdefault(package.crate, package)
    used = [package for package in by_crate.values() if package.crate in crates]
    hosts = (used or packages)[:1]
    for host in hosts:
        needed = [other for other in used[1:] if other.name.replace("-", "_") not in host.needs]
        _append(host, (_target(name, path) for name, path in targets.items()))
        _append(
            host,
            (f"[dev-dependencies.{_quoted(it.name)}]\npath = {_quoted(it.manifest.parent)}" for it in needed),
        )
    return hosts


def _target(name: str, path: str) -> str:
    return f'[[test]]\nname = "{name}"\npath = {_quoted(path)}'


def _append(package: _Package, tables: Iterable[str]) -> None:
    with package.manifest.open("a", encoding="utf-8") as manifest:
        manifest.writelines(f"\n{table}\n" for table in tables)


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
