"""Jest, Vitest, Mocha and Node's own runner.

Of the commit's settings, each gets only its path aliases. An overlay has those of its base, with the options
that the script `test` gives the runner.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...projections.shadow.readers.cases import TestReport, report_of
from ..shadow.languages import javascript
from . import packages, settings
from .launch import REPORT, Launch, Runner, Stage, program, text_of

_TYPESCRIPT = (".ts", ".cts", ".mts", ".tsx")
_NAMED_FILE = re.compile(r'"(\.[^"\\]+)"')
_FILES = {
    "jest": ("jest.config.*",),
    "vitest": ("vitest.config.*", "vite.config.*", "vitest.workspace.*"),
    "mocha": (".mocharc.*",),
    "node": (),
}
# A script's options that say how tests are loaded, and neither pick tests nor report them.
_LOADING = "--require|-r|--import|--(?:experimental-)?loader|--conditions|--env-file"
_WITH_A_VALUE = {
    "jest": "--config|-c|--env|--rootDir|--testTimeout",
    "vitest": "--config|-c|--environment|--pool|--root|--mode|--test-?[tT]imeout",
    "mocha": f"{_LOADING}|--config|--file|--ui|-u|--timeout|-t"
    "|--extension|--ignore|--exclude|--node-option|-n",
    "node": f"{_LOADING}|--test-timeout",
}
_ALONE = r"--(?:experimental-(?!test-coverage|loader)\S+|expose-gc|globals|dom|recursive|runInBand)"


@dataclass(frozen=True, slots=True)
class _Project:
    """Where a runner starts, and what it finds there."""

    stage: Stage
    folder: Path
    installed: list[Path]
    is_configured: bool = False
    """An overlay's base has settings for the runner, which the runner finds by itself."""
    script: settings.Script = field(default_factory=lambda: settings.Script({}, [], []))

    def package(self, name: str) -> Path | None:
        return packages.package(self.stage, self._start(), name)

    def required(self, name: str) -> Path:
        return packages.required(self.stage, self._start(), name)

    def launch(self, command: Sequence[str | Path], **env: str) -> Launch:
        env = self.script.env | env
        return Launch(
            command, read=self.stage.read_jest, env=env, folder=self.folder, installed=self.installed
        )

    def _start(self) -> Path:
        return (
            self.stage.around(javascript.files(self.stage.sources))[0]
            if self.stage.is_overlay
            else self.stage.suite
        )


def _project(stage: Stage, runner: str) -> _Project:
    installed = packages.lend(stage.root, stage.tree, None if runner == "node" else runner)
    for folder in stage.around(javascript.files(stage.sources)) if stage.is_overlay else ():
        package = _settings(folder / settings.PACKAGE)
        script = settings.script_of(package, runner)
        if script or runner in package or any(any(folder.glob(pattern)) for pattern in _FILES[runner]):
            return _Project(stage, folder, installed, True, script or settings.Script({}, [], []))
    return _Project(stage, stage.tree, installed)


def _options(words: list[str], runner: str) -> list[str]:
    valued, found = re.compile(_WITH_A_VALUE[runner]), []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if valued.fullmatch(word):
            found += [word, following]
        elif valued.fullmatch(word.partition("=")[0]) or re.fullmatch(_ALONE, word):
            found.append(word)
    return found


def _jest(stage: Stage) -> Launch:
    project = _project(stage, "jest")
    is_module = _settings(project.folder / settings.PACKAGE).get("type") == "module"
    has_modules = is_module or any(path.endswith(".mjs") for path in stage.sources)
    options: list[str | Path]
    if project.is_configured:
        has_modules = "--experimental-vm-modules" in project.script.before
        options = [*_options(project.script.words, "jest"), "--bail=0", "--coverage=false"]
    else:
        ours = stage.own("jest.config.*") or json.dumps(_jest_settings(project, is_module))
        options = ["--config", ours, "--rootDir", stage.tree]
    return project.launch(
        [
            *(program("node"), *["--experimental-vm-modules"] * has_modules),
            *(project.required("jest") / "bin/jest.js", *options),
            *("--ci", "--watchman=false", "--forceExit", "--json", "--outputFile", stage.tree / REPORT),
            *("--runTestsByPath", *_files(stage)),
        ]
    )


def _jest_settings(project: _Project, is_module: bool) -> dict[str, Any]:
    ours: dict[str, Any] = {
        "roots": [str(project.stage.suite)],
        "testRegex": ".",
        "testPathIgnorePatterns": [],
        "moduleNameMapper": {**dict(_aliases(project.stage)), r"^(\.{1,2}/.*)\.js$": ["$1.js", "$1"]},
    }
    if transformer := project.package("ts-jest"):
        options = {"diagnostics": False, "useESM": is_module}
        ours["transform"] = {
            r"\.[cm]?tsx?$": [str(transformer.resolve()), options],
            r"\.[cm]?jsx?$": "babel-jest",
        }
        ours["extensionsToTreatAsEsm"] = [".ts", ".tsx"] if is_module else []
    return ours


def _vitest(stage: Stage) -> Launch:
    project = _project(stage, "vitest")
    options: list[str | Path]
    if project.is_configured:
        options = [
            *_files(stage),
            *_options(project.script.words, "vitest"),
            "--bail=0",
            "--coverage.enabled=false",
        ]
    else:
        for projects in (*stage.tree.glob("vitest.workspace.*"), *stage.tree.glob("vitest.projects.*")):
            projects.unlink()  # Vitest reads these whatever settings it is given
        options = ["--root", stage.tree, "--config", stage.own("vitest.config.*") or _vitest_settings(stage)]
    reports = ("--reporter=default", "--reporter=json", f"--outputFile.json={stage.tree / REPORT}")
    command = [program("node"), project.required("vitest") / "vitest.mjs", "run", *options, *reports]

    def read(path: Path) -> TestReport:
        """Vitest also runs each file whose path merely begins with a sealed one's."""
        sealed = {Path(file).relative_to(stage.tree).as_posix() for file in _files(stage)}
        return report_of(case for case in stage.read_jest(path).cases if case.file in sealed)

    launch = project.launch(command, CI="true")
    return replace(launch, read=read) if project.is_configured else launch


def _vitest_settings(stage: Stage) -> Path:
    include = [
        re.sub(r"[][(){}*?!+@]", r"\\\g<0>", Path(os.path.relpath(file, stage.tree)).as_posix())
        for file in _files(stage)
    ]
    test = {"globals": True, "include": include, "exclude": [], "chaiConfig": {"truncateThreshold": 500}}
    text = (
        f"const aliases = {json.dumps(_aliases(stage))};\n"
        "const alias = aliases.map(([find, replacement]) => ({ find: new RegExp(find), replacement }));\n"
        f"export default {{ resolve: {{ alias }}, css: {{ postcss: {{}} }}, test: {json.dumps(test)} }};\n"
    )
    return stage.written("vitest.config.mjs", text)


def _mocha(stage: Stage) -> Launch:
    project, own = _project(stage, "mocha"), stage.own(".mocharc.*")
    if project.is_configured:
        loader = tuple(_options(project.script.before, "node"))
        options = [*_options(project.script.words, "mocha"), "--no-bail", "--no-parallel"]
        options += _mocha_specs(project)
    else:
        loader, options = _typescript(project), ["--no-package"]
        options += ["--config", str(own)] if own else ["--no-config"]
    command = [program("node"), *loader, str(project.required("mocha") / "bin/mocha.js"), *options]
    command += ["--exit", "--reporter", str(_reporter(stage, "mocha")), *_files(stage)]
    ours = {"output": str(stage.tree / REPORT), "files": _files(stage)}
    return project.launch(command, SEALED_MOCHA=json.dumps(ours))


def _mocha_specs(project: _Project) -> list[str]:
    """Mocha's files share hooks and globals, so all are loaded. Its reporter then drops the others' tests."""
    words = project.script.words
    given = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not re.fullmatch(_WITH_A_VALUE["mocha"], before)
    ]
    named = [word for word in given if word[:1] != "-" and ("*" in word or (project.folder / word).exists())]
    own = (
        *map(text_of, project.folder.glob(".mocharc.*")),
        str(_settings(project.folder / settings.PACKAGE).get("mocha")),
    )
    has_spec = any(re.search(r"""\bspec["']?\s*:""", text) for text in own)
    return named or ["test"] * (not has_spec and (project.folder / "test").is_dir())


def _node(stage: Stage) -> Launch:
    project = _project(stage, "node")
    return project.launch(
        [
            *(program("node"), *_options(project.script.words, "node"), *_typescript(project), "--test"),
            f"--test-reporter={_reporter(stage, 'node').as_uri()}",
            *(f"--test-reporter-destination={stage.tree / REPORT}", *_files(stage)),
        ]
    )


def _files(stage: Stage) -> list[str]:
    return stage.paths(javascript.files(stage.sources))


def _reporter(stage: Stage, runner: str) -> Path:
    stage.driver("report.cjs")
    return stage.driver(f"{runner}-reporter.cjs")


def _typescript(project: _Project) -> tuple[str, ...]:
    """Without a loader, it is left to a Node that strips types itself."""
    has_types = any(path.endswith(_TYPESCRIPT) for path in project.stage.sources)
    has_loader = any(
        re.search(r"tsx|ts-node|swc|strip-types", word) for word in project.script.words if "." not in word
    )
    if (has_types or (project.folder / "tsconfig.json").exists()) and not has_loader:
        if project.package("tsx"):
            return ("--import", "tsx")
        if project.package("ts-node"):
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
        said = _settings(path)
        if isinstance(options := said.get("compilerOptions"), dict):
            yield path.parent, options
        for named in _NAMED_FILE.findall(json.dumps([said.get("extends"), said.get("references")])):
            other = Path(os.path.normpath(path.parent / f"{named.removesuffix('.json')}.json"))
            if other.is_relative_to(tree) and other not in paths:
                paths.append(other)


def _settings(path: Path) -> dict[str, Any]:
    return settings.loose_json(text_of(path))


JEST, VITEST, MOCHA, NODE = (
    Runner(javascript.files, javascript.names, launch) for launch in (_jest, _vitest, _mocha, _node)
)
