"""Where a project keeps its runners' settings, some of them in files that also describe its code."""

import configparser
import json
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from ..shadow.languages.source import COMMENT

PYTEST = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
"""The section of each file, in the order in which pytest looks."""
PACKAGE = "package.json"
_SECTIONS = {name: section for name, section in PYTEST.items() if "pytest" not in name}
_SECTIONS["Cargo.toml"] = "profile.test"
SHARED = (*_SECTIONS, PACKAGE)
"""The files of which only a part is about tests."""
_OF_RUNNERS = ("jest", "mocha")
_NOT_JSON = re.compile(rf'("(?:\\.|[^"\\])*")|{COMMENT}|,(?=\s*[}}\]])')
_SCRIPT_NAMES = {"node": re.compile(r"(?:node|tsx)\b.* --test\b"), "mocha": re.compile(r"_?mocha\b")}


class Script(NamedTuple):
    """How a script of `package.json` starts a runner."""

    env: dict[str, str]
    before: list[str]
    """The words in front of the runner's name."""
    words: list[str]


class _Ini(configparser.ConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr  # pytest's names keep their case


def section(name: str, text: str, title: str) -> Mapping[str, Any] | None:
    """One section of a TOML or INI file. A file that cannot be read has none."""
    try:
        if name.endswith(".toml"):
            found: Any = tomllib.loads(text)
            for key in title.split("."):
                found = found.get(key) if isinstance(found, dict) else None
            return found if isinstance(found, dict) else None
        (parser := _Ini(interpolation=None)).read_string(text)
    except (ValueError, configparser.Error):
        return None
    return dict(parser[title]) if parser.has_section(title) else None


def loose_json(text: str) -> dict[str, Any]:
    """JSON with comments. A file that cannot be read is for the runner to complain of."""
    for _ in ("comments", "the commas that they hid"):
        text = _NOT_JSON.sub(lambda found: found[1] or "", text)
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def with_test_settings(name: str, text: str, source: str) -> str:
    """One of the SHARED files, with what it says of tests taken from `source`, which is another version."""
    if name == PACKAGE:
        return _with_package_settings(text, source)
    title = _SECTIONS[name]
    # Its tables run to the next heading. An indented line belongs to a value.
    tables = re.compile(rf"^\[{re.escape(title)}[].].*\n?(?:(?!\[).+\n?|\n)*", re.MULTILINE)
    joined = "\n".join((tables.sub("", text), *tables.findall(source)))
    wanted = section(name, source, title)
    return next((each for each in (text, joined) if section(name, each, title) == wanted), source)


def _with_package_settings(text: str, source: str) -> str:
    package, other = loose_json(text), loose_json(source)
    if not package:
        return source if other else text
    scripts = {name: line for name, line in _scripts(package).items() if "test" not in name}
    scripts |= {name: line for name, line in _scripts(other).items() if "test" in name}
    merged = {key: value for key, value in package.items() if key not in (*_OF_RUNNERS, "scripts")}
    merged |= {key: other[key] for key in _OF_RUNNERS if key in other} | (
        {"scripts": scripts} if scripts else {}
    )
    return text if merged == package else json.dumps(merged, indent=2)


def _scripts(package: Mapping[str, Any]) -> dict[str, str]:
    scripts = package.get("scripts")
    return {name: str(line) for name, line in scripts.items()} if isinstance(scripts, dict) else {}


def script_of(package: Mapping[str, Any], runner: str) -> Script | None:
    """The first step that starts the runner: of `test`, or else of another script with that in its name."""
    scripts, named = _scripts(package), _SCRIPT_NAMES.get(runner) or re.compile(rf"{runner}(?:\.\w+)?(?: |$)")
    for name in sorted((name for name in scripts if "test" in name), key=lambda name: name != "test"):
        for step in _steps(scripts[name]):
            for at, word in enumerate(step):
                if named.match(" ".join((PurePosixPath(word).name, *step[at + 1 :]))) and "=" not in word:
                    pairs = (each.partition("=") for each in step[:at] if re.match(r"\w+=", each))
                    return Script({name: value for name, _, value in pairs}, step[:at], step[at + 1 :])
    return None


def _steps(script: str) -> Iterator[list[str]]:
    lexer, step = shlex.shlex(script, posix=True, punctuation_chars=True), list[str]()
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # the shell could not read it either
        return
    for word in (*words, ";"):
        if word.strip("&|;<>()"):
            step.append(word)
        else:
            yield step
            step = []
