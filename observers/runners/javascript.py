"""Jest, Vitest, Mocha and Node's own runner. Of the commit's settings, each gets only its path aliases."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..shadow.languages import javascript
from . import packages
from .launch import REPORT, Launch, Runner, Stage, program

_TYPESCRIPT = (".ts", ".cts", ".mts", ".tsx")
_NAMED_FILE = re.compile(r'"(\.[^"\\]+)"')
_NOT_JSON = re.compile(rf'("(?:\\.|[^"\\])*")|{javascript.COMMENT}|,(?=\s*[}}\]])')


def _jest(stage: Stage) -> Launch:
    installed = packages.lend(stage, "jest")
    is_module = _settings(stage.tree / "package.json").get("type") == "module"
    settings: dict[str, Any] = {
        "roots": [str(stage.suite)],
        "testRegex": ".",
        "testPathIgnorePatterns": [],
        "moduleNameMapper": {**dict(_aliases(stage)), r"^(\.{1,2}/.*)\.js$": ["$1.js", "$1"]},
    }
    if transformer := packages.package(stage, "ts-jest"):
        options = {"diagnostics": False, "useESM": is_module}
        settings["transform"] = {
            r"\.[cm]?tsx?$": [str(transformer.resolve()), options],
            r"\.[cm]?jsx?$": "babel-jest",
        }
        settings["extensionsToTreatAsEsm"] = [".ts", ".tsx"] if is_module else []
    has_modules = is_module or any(path.endswith(".mjs") for path in stage.sources)
    command = [
        *(program("node"), *["--experimental-vm-modules"] * has_modules),
        packages.required(stage, "jest") / "bin/jest.js",
        *("--config", stage.own("jest.config.*") or json.dumps(settings), "--rootDir", stage.tree),
        *("--ci", "--watchman=false", "--forceExit", "--json", "--outputFile", stage.tree / REPORT),
        *("--runTestsByPath", *_files(stage)),
    ]
    return Launch(command, read=stage.read_jest, installed=installed)


def _vitest(stage: Stage) -> Launch:
    installed = packages.lend(stage, "vitest")
    for projects in (*stage.tree.glob("vitest.workspace.*"), *stage.tree.glob("vitest.projects.*")):
        projects.unlink()  # Vitest reads these whatever settings it is given
    include = [
        re.sub(r"[][(){}*?!+@]", r"\\\g<0>", Path(os.path.relpath(file, stage.tree)).as_posix())
        for file in _files(stage)
    ]
    test = {"globals": True, "include": include, "exclude": [], "chaiConfig": {"truncateThreshold": 500}}
    settings = (
        f"const aliases = {json.dumps(_aliases(stage))};\n"
        "const alias = aliases.map(([find, replacement]) => ({ find: new RegExp(find), replacement }));\n"
        f"export default {{ resolve: {{ alias }}, css: {{ postcss: {{}} }}, test: {json.dumps(test)} }};\n"
    )
    command: list[str | Path] = [
        *(program("node"), packages.required(stage, "vitest") / "vitest.mjs", "run", "--root", stage.tree),
        *("--config", stage.own("vitest.config.*") or stage.written("vitest.config.mjs", settings)),
        *("--reporter=default", "--reporter=json", f"--outputFile.json={stage.tree / REPORT}"),
    ]
    return Launch(command, read=stage.read_jest, env={"CI": "true"}, installed=installed)


def _mocha(stage: Stage) -> Launch:
    installed, settings = packages.lend(stage, "mocha"), stage.own(".mocharc.*")
    command = [
        *(program("node"), *_typescript(stage), str(packages.required(stage, "mocha") / "bin/mocha.js")),
        *(("--config", str(settings)) if settings else ("--no-config",)),
        *("--no-package", "--exit", "--reporter", str(_reporter(stage, "mocha"))),
        *("--reporter-option", f"output={REPORT}", *_files(stage)),
    ]
    return Launch(command, read=stage.read_jest, installed=installed)


def _node(stage: Stage) -> Launch:
    installed = packages.lend(stage, None)
    command = [
        *(program("node"), *_typescript(stage), "--test"),
        f"--test-reporter={_reporter(stage, 'node').as_uri()}",
        *(f"--test-reporter-destination={stage.tree / REPORT}", *_files(stage)),
    ]
    return Launch(command, read=stage.read_jest, installed=installed)


def _files(stage: Stage) -> list[str]:
    return stage.paths(javascript.files(stage.sources))


def _reporter(stage: Stage, runner: str) -> Path:
    stage.driver("report.cjs")
    return stage.driver(f"{runner}-reporter.cjs")


def _typescript(stage: Stage) -> tuple[str, ...]:
    """Without a loader, it is left to a Node that strips types itself."""
    if any(path.endswith(_TYPESCRIPT) for path in stage.sources) or (stage.tree / "tsconfig.json").exists():
        if packages.package(stage, "tsx"):
            return ("--import", "tsx")
        if packages.package(stage, "ts-node"):
            return ("--require", "ts-node/register/transpile-only")
    return ()


def _aliases(stage: Stage) -> list[tuple[str, str]]:
    """TypeScript's `paths`, each as a pattern and its replacement."""
    found = list(_compiler_options(stage.tree))
    base = next((folder / str(options["baseUrl"]) for folder, options in found if "baseUrl" in options), None)
    for folder, options in found:
        if isinstance(paths := options.get("paths"), dict):
            return [
                (
                    "^{}$".format("(.*)".join(map(re.escape, alias.split("*")))),
                    str((base or folder) / str(to[0]).replace("*", "$1")),
                )
                for alias, to in paths.items()
                if isinstance(to, list) and to and not alias.startswith((".", "*"))
            ]
    return []


def _compiler_options(tree: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each with its folder: the project's, and then those of the files that it extends or refers to."""
    paths = [tree / "tsconfig.json", tree / "jsconfig.json"]
    for path in paths:
        settings = _settings(path)
        if isinstance(options := settings.get("compilerOptions"), dict):
            yield path.parent, options
        for named in _NAMED_FILE.findall(json.dumps([settings.get("extends"), settings.get("references")])):
            other = Path(os.path.normpath(path.parent / f"{named.removesuffix('.json')}.json"))
            if other.is_relative_to(tree) and other not in paths:
                paths.append(other)


def _settings(path: Path) -> dict[str, Any]:
    """JSON with comments. A file that cannot be read is for the runner to complain of."""
    try:
        text = path.read_text("utf-8-sig")
        for _ in ("comments", "the commas that they hid"):
            text = _NOT_JSON.sub(lambda found: found[1] or "", text)
        settings = json.loads(text)
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


JEST, VITEST, MOCHA, NODE = (
    Runner(javascript.files, javascript.names, launch) for launch in (_jest, _vitest, _mocha, _node)
)
