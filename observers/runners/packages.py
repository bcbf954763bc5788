"""Lends a workspace the `node_modules` that are installed for its repository."""

import os
import shutil
from pathlib import Path

from ...errors import UsageError
from .launch import Stage

MODULES = "node_modules"


def lend(root: Path, tree: Path, runner: str | None, *, with_scripts: bool = False) -> list[Path]:
    """Links each package in, and returns the folders that hold them.

    The packages are linked one by one, since a runner keeps caches in `node_modules`, and those must not
    carry sealed tests to the implementer. Last comes the folder that the runner on the PATH is installed in.
    """
    places = [path.parent.relative_to(tree) for path in tree.rglob("package.json")]
    pairs = [
        (root / place / MODULES, tree / place / MODULES)
        for place in dict.fromkeys((Path(), *places))
        if MODULES not in place.parts
    ]
    outer = [folder / MODULES for folder in root.parents]
    if runner and (script := shutil.which(runner)):
        outer += [folder for folder in reversed(Path(script).resolve().parents) if folder.name == MODULES][:1]
    pairs += [(folder, tree.parent / MODULES) for folder in outer]
    lent = []
    for installed, into in pairs:
        if installed.is_dir() and installed.resolve().name == MODULES and not into.is_symlink():
            link(installed.resolve(), into, root, tree, with_scripts=with_scripts)
            lent.append(installed.resolve())
    return lent


def package(stage: Stage, start: Path, name: str) -> Path | None:
    """As Node would find it from the folder `start`."""
    folders = (folder for folder in (start, *start.parents) if folder.is_relative_to(stage.tree.parent))
    return next((found for folder in folders if (found := folder / MODULES / name).is_dir()), None)


def required(stage: Stage, start: Path, name: str) -> Path:
    if found := package(stage, start, name):
        return found
    raise UsageError(f"{name} is not installed in {stage.root / MODULES}, nor on the PATH")


def link(installed: Path, into: Path, root: Path, copy: Path, *, with_scripts: bool = False) -> None:
    """The repository's own packages lead to the copy. `with_scripts` adds what `npm test` needs."""
    into.mkdir(exist_ok=True)
    for entry in installed.iterdir():
        name, place, target = entry.name, into / entry.name, Path(os.path.realpath(entry))
        if (name.startswith("@") or (with_scripts and name == ".bin")) and entry.is_dir():
            if not place.is_symlink():
                link(entry, place, root, copy)
        elif name.startswith("."):
            if with_scripts and entry.is_file():  # a package manager's record of what it installed
                shutil.copy2(entry, place)
        elif not os.path.lexists(place):
            if target.is_relative_to(root) and MODULES not in target.relative_to(root).parts:
                target = copy / target.relative_to(root)
            place.symlink_to(target, target_is_directory=entry.is_dir())
