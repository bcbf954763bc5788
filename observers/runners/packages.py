"""Lends a workspace the `node_modules` that are installed for its repository."""

import os
import shutil
from pathlib import Path

from ...errors import UsageError
from .launch import Stage

MODULES = "node_modules"


def lend(stage: Stage, runner: str | None) -> list[Path]:
    """Links each package in, and returns the folders that hold them.

    The packages are linked one by one, since a runner keeps caches in `node_modules`, and those must not
    carry sealed tests to the implementer. Last comes the folder that the runner on the PATH is installed in.
    """
    places = [path.parent.relative_to(stage.tree) for path in stage.tree.rglob("package.json")]
    pairs = [
        (stage.root / place / MODULES, stage.tree / place / MODULES)
        for place in dict.fromkeys((Path(), *places))
        if MODULES not in place.parts
    ]
    outer = [folder / MODULES for folder in stage.root.parents]
    if runner and (script := shutil.which(runner)):
        outer += [folder for folder in reversed(Path(script).resolve().parents) if folder.name == MODULES][:1]
    pairs += [(folder, stage.tree.parent / MODULES) for folder in outer]
    lent = []
    for installed, into in pairs:
        if installed.is_dir() and installed.resolve().name == MODULES and not into.is_symlink():
            _link(stage, installed.resolve(), into)
            lent.append(installed.resolve())
    return lent


def package(stage: Stage, name: str) -> Path | None:
    """As Node would find it from the suite."""
    folders = (
        folder for folder in (stage.suite, *stage.suite.parents) if folder.is_relative_to(stage.tree.parent)
    )
    return next((found for folder in folders if (found := folder / MODULES / name).is_dir()), None)


def required(stage: Stage, name: str) -> Path:
    if found := package(stage, name):
        return found
    raise UsageError(f"{name} is not installed in {stage.root / MODULES}, nor on the PATH")


def _link(stage: Stage, installed: Path, into: Path) -> None:
    into.mkdir(exist_ok=True)
    for entry in installed.iterdir():
        link, target = into / entry.name, entry.resolve()
        if entry.name.startswith("@") and entry.is_dir() and not link.is_symlink():
            _link(stage, entry, link)
        elif not entry.name.startswith(".") and not os.path.lexists(link):
            if target.is_relative_to(stage.root) and MODULES not in target.relative_to(stage.root).parts:
                target = stage.tree / target.relative_to(stage.root)  # one of the repository's own packages
            link.symlink_to(target, target_is_directory=True)
