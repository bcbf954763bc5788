"""Loaded into every Python that a check starts. It waits for pytest or unittest to be imported.

In a copy of the base, it also leads each import of the user's working files to that copy.
"""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
RUNNERS = {"_pytest.config": "join_pytest", "unittest.runner": "join_unittest"}


class Finder:
    def __init__(self, working: str | None, copy: str | None) -> None:
        self.working, self.copy = working, copy
        self.is_waiting = os.path.isdir(os.path.join(HERE, "reports"))

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: Any = None
    ) -> ModuleSpec | None:
        is_runner = self.is_waiting and name in RUNNERS
        if not (is_runner or (self.working and path is None)):
            return None
        # Only those behind this one, since a check may run a check, whose finder stands in front.
        others = (
            each for each in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(each, "find_spec")
        )
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is None:
            return None
        return self.joining(spec) if is_runner else self.in_copy(spec)

    def joining(self, spec: ModuleSpec) -> ModuleSpec:
        loader: Any = spec.loader
        execute = loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            if module.__name__ == spec.name:
                getattr(ours("evidence_probe"), RUNNERS[spec.name])(module)

        loader.exec_module = exec_module
        return spec

    def in_copy(self, spec: ModuleSpec) -> ModuleSpec:
        """For an install that finds the working files by a hook or a link, and not by `sys.path`."""
        from importlib.util import spec_from_file_location

        if not (spec.origin and spec.has_location and (origin := self.moved(spec.origin)) != spec.origin):
            places = list(spec.submodule_search_locations or ())
            if places != (moved := [*map(self.moved, places)]):
                spec.submodule_search_locations = moved
            return spec
        if not (os.path.exists(origin) and (found := spec_from_file_location(spec.name, origin))):
            raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
        return found

    def moved(self, path: str) -> str:
        real = os.path.join(os.path.realpath(path), "")
        installed = [os.path.join(os.path.realpath(each), "") for each in (sys.prefix, sys.base_prefix)]
        if not real.startswith(f"{self.working}{os.sep}") or "site-packages" in real.split(os.sep):
            return path
        if any(real.startswith(each) and each.startswith(f"{self.working}{os.sep}") for each in installed):
            return path
        return os.path.normpath(f"{self.copy}{real[len(self.working or '') :]}")

    def installed_sources(self) -> list[str]:
        """Where the copy has the code of each project that was installed from the working files."""
        import glob
        import json
        from urllib.parse import unquote

        found = []
        for folder in filter(None, sys.path):
            for name in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
                with open(name, encoding="utf-8") as file:
                    origin = json.load(file)
                source = unquote(origin["url"]).replace("file:///" if os.name == "nt" else "file://", "", 1)
                if origin.get("dir_info") in ({}, {"editable": False}) and self.moved(source) != source:
                    found += [os.path.join(self.moved(source), "src"), self.moved(source)]
        return found


def ours(name: str) -> Any:
    """One of the files beside this one, whose folder is kept off `sys.path`."""
    from importlib.util import module_from_spec, spec_from_file_location

    if name not in sys.modules:
        spec: Any = spec_from_file_location(name, os.path.join(HERE, f"{name}.py"))
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def start() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)  # the one that this one hides
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        finder = Finder(os.environ.get("EVIDENCE_PROBE_WORKING"), os.environ.get("EVIDENCE_PROBE_COPY"))
        if finder.working:
            sys.path[:] = [*finder.installed_sources(), *map(finder.moved, sys.path)]
        sys.meta_path.insert(0, finder)


if __name__ == "sitecustomize":
    start()
