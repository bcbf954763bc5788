"""Finds a repository's projects: how each one's tests are run, and which files could weaken them."""

import json
import posixpath
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ...formats import files
from ...projections.policy.model import PolicyCheck, RunnerName
from . import formatters
from .formatters import PYTHON_TOOLS

TOP = PurePosixPath()
_PYTHON_SETTINGS = (
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
)
_MANIFESTS = {
    "python": (*_PYTHON_SETTINGS, "setup.py", "manage.py", "requirements.txt"),
    "node": ("package.json",),
    "go": ("go.mod",),
    "rust": ("Cargo.toml",),
}
_OTHER_MANIFESTS = re.compile(
    r"pom\.xml|build\.(?:gradle(?:\.kts)?|sbt|zig)|Gemfile|composer\.json|.+\.(?:sln|[cf]sproj|cabal)|mix\.exs"
    r"|Package\.swift|pubspec\.yaml|CMakeLists\.txt|meson\.build|deno\.jsonc?"
)
# A manifest in one of these is a sample, a test's input or somebody else's.
_ASIDE = re.compile(
    r"[._].*|examples?|docs?|benchmarks?|templates?|tests?|testdata|fixtures?|vendor|third_party|node_modules"
)
_NODE_TOOLS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_NODE_RUNNERS: dict[RunnerName, str] = {
    "vitest": r"\bvitest\b",
    "jest": r"\bjest\b|react-scripts test",
    "mocha": r"\bmocha\b",
    "node": r"\b(?:node|tsx)\b[^&|;\"]* --test\b",
}
_FANS_OUT = re.compile(r"\b(?:workspaces|turbo|lerna|nx)\b| (?:-ws|--ws|-r|--recursive)\b")


@dataclass(frozen=True, slots=True)
class Project:
    """`protected` are patterns from its folder."""

    language: str
    folder: PurePosixPath
    command: str
    runner: RunnerName | None
    protected: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Detected:
    checks: dict[str, PolicyCheck]
    protected: list[str]
    unguarded: list[str]
    """Each names a project that no check covers, and says why."""
    prepare: dict[str, str] = field(default_factory=dict)


def detect(root: Path, paths: list[str]) -> Detected:
    """`paths` are the repository's files, without ignored ones."""
    repository = _Repository(root, paths)
    projects = [project for find in _FINDERS for project in find(repository)]
    checks = {}
    for project in projects:
        folder = None if project.folder == TOP else str(project.folder)
        touched = repository.paths_for(project) if folder and len(projects) > 1 else ()
        words = tuple(project.command.split(" "))
        checks[_name(project, projects)] = PolicyCheck(words, project.runner, folder=folder, paths=touched)
    protected = (_pattern(it.folder, pattern) for it in projects for pattern in it.protected)
    return Detected(
        checks,
        list(dict.fromkeys(protected)),
        list(_unguarded(repository, projects)),
        formatters.detect(root, paths),
    )


class _Repository:
    def __init__(self, root: Path, paths: list[str]) -> None:
        self.root = root
        self.files = {PurePosixPath(path) for path in paths if path}
        self.manifests = {
            language: sorted(path for path in self.files if path.name in names and not _is_aside(path.parent))
            for language, names in _MANIFESTS.items()
        }

    def folders(self, language: str) -> list[PurePosixPath]:
        return sorted({path.parent for path in self.manifests[language]})

    def text(self, path: PurePosixPath) -> str:
        file = self.root / path
        return files.read_bytes(file).decode(errors="replace") if file.is_file() else ""

    def package(self, folder: PurePosixPath) -> dict[str, Any]:
        file = self.root / folder / "package.json"
        found = files.read_json(file) if file.is_file() else {}
        return found if isinstance(found, dict) else {}

    def tool(self, folder: PurePosixPath, tools: dict[str, str]) -> str | None:
        """By the nearest lock file."""
        locks = ((up / lock, tool) for up in (folder, *folder.parents) for lock, tool in tools.items())
        return next((tool for lock, tool in locks if lock in self.files), None)

    def paths_for(self, project: Project) -> tuple[str, ...]:
        """Its folder, and those of the projects that its manifest names, by name or by path, and so on."""
        manifests = [path for each in self.manifests.values() for path in each if path.parent != TOP]
        texts, needed = {path: self.text(path) for path in manifests}, [project.folder]
        named = {path: _declared_name(text) for path, text in texts.items()}
        for folder in needed:
            text = "\n".join(said for path, said in texts.items() if path.parent == folder)
            places = {posixpath.normpath(folder / path) for path in re.findall(r"\.\./[\w./@-]+", text)}
            for path, name in named.items():
                is_named = name and re.search(rf"""(?:^|["'\s]){re.escape(name)}(?![\w./-])""", text, re.M)
                if path.parent not in needed and (is_named or str(path.parent) in places):
                    needed.append(path.parent)
        return tuple(_pattern(folder, "**") for folder in needed)


def _declared_name(manifest: str) -> str | None:
    found = re.search(r"""(?:^\s*|[{,]\s*)"?name"?\s*[:=]\s*["']([^"']+)|^module\s+(\S+)""", manifest, re.M)
    return found and (found[1] or found[2])


def _python(repository: _Repository) -> Iterator[Project]:
    folders, owned = repository.folders("python"), dict[PurePosixPath, list[PurePosixPath]]()
    samples = {path.parent for path in repository.files if path.name in _MANIFESTS["python"]} - {*folders}
    has_code_at_top = any(path.parent == TOP and path.suffix == ".py" for path in repository.files)
    for path in sorted(repository.files):
        if not (path.match("test*.py") or path.match("*_test.py")):
            continue
        owner = next((up for up in path.parents if up in folders), None)
        sample = next((up for up in path.parents if up in samples and up.name not in ("test", "tests")), None)
        if sample and (owner is None or owner in sample.parents):
            continue
        if owner is None:  # with no manifest, a folder that is no package and has `tests` in it is a project
            first = PurePosixPath(path.parts[0])
            is_apart = path.parts[1:2] in (("tests",), ("test",)) and first.name != "src"
            is_package = first / "__init__.py" in repository.files
            owner = first if is_apart and not (is_package or has_code_at_top) else TOP
        owned.setdefault(owner, []).append(path.relative_to(owner))
    for folder, tests in sorted(owned.items()):
        yield _python_project(repository, folder, tests)


def _python_project(repository: _Repository, folder: PurePosixPath, tests: list[PurePosixPath]) -> Project:
    own = {path.relative_to(folder) for path in repository.files if folder in path.parents}
    settings = [path for path in own if str(path) in _PYTHON_SETTINGS or path.match("requirements*.txt")]
    sources = [repository.text(folder / path) for path in (*settings, *tests[:50])]
    names_pytest = any(path.name == "conftest.py" for path in own) or any("pytest" in it for it in sources)
    command = "-m pytest -q"  # as a module, it finds code at the top of the project
    if not names_pytest and PurePosixPath("manage.py") in own:
        command = "manage.py test"
    elif not names_pytest and any("unittest" in it and "TestCase" in it for it in sources):
        first = tests[0].parent
        unseen = str(first) in ("test", "tests") and first / "__init__.py" not in own
        command = f"-m unittest discover -s {first}" if unseen else "-m unittest"
    folders = sorted({f"{path.parts[0]}/**" for path in tests if path.parts[0] in ("test", "tests")})
    apart = {
        "**/*_test.py" if path.match("*_test.py") else "**/test*.py"
        for path in tests
        if f"{path.parts[0]}/**" not in folders
    }
    # A module of the runner's name at the top would be run in its place.
    runners = ("**/conftest.py", "pytest.py", "unittest.py", "manage.py")
    protected = (*folders, *sorted(apart), *runners, *_PYTHON_SETTINGS)
    runner: RunnerName = "pytest" if "pytest" in command else "unittest"
    return Project("python", folder, f"{_interpreter(repository, folder)} {command}", runner, protected)


def _interpreter(repository: _Repository, folder: PurePosixPath) -> str:
    if tool := repository.tool(folder, PYTHON_TOOLS):
        return f"{tool} run python"
    for up in (folder, *folder.parents):
        for program in (".venv/bin/python", "venv/bin/python", ".venv/Scripts/python.exe"):
            if (repository.root / up / program).exists():
                return posixpath.relpath(up / program, folder)
    return "python" if shutil.which("python") else "python3"


def _node(repository: _Repository) -> Iterator[Project]:
    folders = repository.folders("node")
    for folder in folders:
        script = _test_script(repository, folder)
        if not script or any(_fans_out(repository, up) for up in folder.parents if up in folders):
            continue
        members = [each for each in folders if folder in each.parents and _fans_out(repository, folder)]
        scripts = [json.dumps(repository.package(each).get("scripts")) for each in (folder, *members)]
        runners = (
            name for text in (script, *scripts) for name, it in _NODE_RUNNERS.items() if re.search(it, text)
        )
        inside = "**/" * bool(members)
        tests = (f"{inside}test/**", f"{inside}tests/**", "**/__tests__/**", "**/*.test.*", "**/*.spec.*")
        settings = ("package.json", ".npmrc", "jest.config.*", "vite*.config.*", ".mocharc.*")
        command = f"{repository.tool(folder, _NODE_TOOLS) or 'npm'} test"
        yield Project(
            "node", folder, command, next(runners, None), (*tests, *(inside + it for it in settings))
        )


def _test_script(repository: _Repository, folder: PurePosixPath) -> str:
    match repository.package(folder):
        case {"scripts": {"test": str(script)}} if "no test specified" not in script:
            return script.strip()
    return ""


def _fans_out(repository: _Repository, folder: PurePosixPath) -> bool:
    return bool(_FANS_OUT.search(_test_script(repository, folder)))


def _go(repository: _Repository) -> Iterator[Project]:
    for folder in repository.folders("go"):
        if folder == TOP or any(folder in it.parents for it in repository.files if it.match("*_test.go")):
            yield Project("go", folder, "go test ./...", "go", ("**/*_test.go", "**/testdata/**"))


def _rust(repository: _Repository) -> Iterator[Project]:
    protected = ("**/tests/**", "**/Cargo.toml", ".cargo/config.toml")
    for folder in repository.folders("rust"):
        if not any("[workspace" in repository.text(up / "Cargo.toml") for up in folder.parents):
            yield Project("rust", folder, "cargo test --workspace", "cargo", protected)


_FINDERS: tuple[Callable[[_Repository], Iterator[Project]], ...] = (_python, _node, _go, _rust)


def _unguarded(repository: _Repository, projects: list[Project]) -> Iterator[str]:
    for language in _MANIFESTS:
        guarded = [project.folder for project in projects if project.language == language]
        for path in {path.parent: path for path in repository.manifests[language]}.values():
            is_covered = any(it in path.parents or path.parent in it.parents for it in guarded)
            if not is_covered:
                yield f"{path} (no tests were found)"
    others = {path.parent: path for path in sorted(repository.files) if _OTHER_MANIFESTS.fullmatch(path.name)}
    for folder, path in others.items():
        if not (_is_aside(folder) or any(up in others for up in folder.parents)):
            yield f"{path} (its test command is not known)"


def _is_aside(folder: PurePosixPath) -> bool:
    return any(map(_ASIDE.fullmatch, folder.parts))


def _name(project: Project, projects: list[Project]) -> str:
    if len(projects) == 1:
        return "tests"
    if project.folder == TOP:
        return f"{project.language}-tests"
    shares_folder = sum(each.folder == project.folder for each in projects) > 1
    return "-".join((*project.folder.parts, *[project.language] * shares_folder))


def _pattern(folder: PurePosixPath, pattern: str) -> str:
    """A policy's pattern has no way to spell some characters, so any one stands in for each."""
    return pattern if folder == TOP else re.sub(r"[\[*?\\{]|^[!\s]", "?", str(folder)) + f"/{pattern}"
