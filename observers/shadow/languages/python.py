"""Python's tests, as pytest and unittest collect them by default."""

import ast
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from ....errors import Malformed
from .python_control import completed, failing, helpers, parsed
from .source import ControlSite, Language, Sources, Splice

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_PLAIN_DECORATOR = re.compile(r"(?:pytest\.)?mark\.|(?:unittest\.)?(?:mock\.)?(?:patch|skip)")


def pytest_files(sources: Sources) -> list[str]:
    return _named(sources, "test_*.py", "*_test.py")


def unittest_files(sources: Sources) -> list[str]:
    return _named(sources, "test*.py", "*_test.py")


def pytest_names(sources: Sources, helpers: Sources) -> list[str]:
    return list(_Suite(sources, helpers).names(pytest_files(sources), cases_only=False))


def unittest_names(sources: Sources, helpers: Sources) -> list[str]:
    return list(_Suite(sources, helpers).names(unittest_files(sources), cases_only=True))


def _named(sources: Sources, *patterns: str) -> list[str]:
    return [path for path in sources if any(fnmatchcase(path.rpartition("/")[2], p) for p in patterns)]


class _Suite:
    """A class may inherit its tests from one in any sealed file, or in a helper that an overlay leans on."""

    def __init__(self, sources: Sources, helpers: Sources) -> None:
        self._texts = {path: text for path, text in {**sources, **helpers}.items() if path.endswith(".py")}
        self._module = cache(lambda path: parsed(self._texts[path]))

    def names(self, paths: list[str], *, cases_only: bool) -> Iterator[str]:
        for path in paths:
            if (module := self._module(path)) is None:
                raise Malformed(
                    f"{path} is not Python that this version can read. List its tests with --tests."
                )
            if cases_only or not _says_it_is_no_test(module.body):
                body = _without(module.body, _withdrawn(module.body, by_mark=not cases_only))
                yield from self._inside(path, path, body, cases_only, collected=not cases_only)

    def _inside(
        self, path: str, place: str, body: list[ast.stmt], cases_only: bool, collected: bool
    ) -> Iterator[str]:
        for node in body:
            if collected and isinstance(node, _Function) and _is_test(node):
                yield f"{place}::{node.name}"
            elif isinstance(node, ast.ClassDef) and (collected or place == path):
                lineage = list(self._lineage(path, node, ()))
                members = [member for one in lineage for member in one.body]
                members = _without(members, _withdrawn(node.body, by_mark=not cases_only))
                if not cases_only and (_says_it_is_no_test(members) or _is_abstract(node)):
                    continue
                is_case = any(ast.unparse(base).endswith("TestCase") for one in lineage for base in one.bases)
                has_constructor = any(getattr(member, "name", "") == "__init__" for member in members)
                is_plain = not cases_only and node.name.startswith("Test") and not has_constructor
                if is_case or is_plain:
                    yield from self._inside(path, f"{place}::{node.name}", members, cases_only, True)

    def _lineage(
        self, path: str, node: ast.ClassDef, seen: tuple[ast.ClassDef, ...]
    ) -> Iterator[ast.ClassDef]:
        yield node
        for name in (ast.unparse(base).rpartition(".")[2] for base in node.bases):
            for home in (path, *self._texts):
                if (base := self._class(home, name)) and base not in (node, *seen):
                    yield from self._lineage(home, base, (node, *seen))
                    break

    def _class(self, path: str, name: str) -> ast.ClassDef | None:
        module = self._module(path) if name in self._texts[path] else None
        classes = (node for node in reversed(module.body if module else []) if isinstance(node, ast.ClassDef))
        return next((node for node in classes if node.name == name), None)


def _bindings(body: list[ast.stmt]) -> Iterator[str]:
    return (ast.unparse(node) for node in body if isinstance(node, ast.Assign | ast.Delete))


def _says_it_is_no_test(body: list[ast.stmt]) -> bool:
    return next((line for line in _bindings(body) if line.startswith("__test__ = ")), "").endswith("False")


def _withdrawn(body: list[ast.stmt], *, by_mark: bool) -> set[str]:
    """The names that it deletes or sets to None or, `by_mark`, that it tells pytest to pass over."""
    pattern = re.compile(r"del ([\w, ]+)|(\w+) = None" + r"|(\w+)\.__test__ = False" * by_mark)
    matches = filter(None, map(pattern.fullmatch, _bindings(body)))
    return {name for found in matches for name in found[found.lastindex or 0].split(", ")}


def _without(body: list[ast.stmt], names: set[str]) -> list[ast.stmt]:
    return [node for node in body if getattr(node, "name", None) not in names]


def _is_abstract(node: ast.ClassDef) -> bool:
    decorators = (each for member in node.body for each in getattr(member, "decorator_list", ()))
    is_abc = any("ABC" in ast.unparse(each) for each in (*node.bases, *node.keywords))
    return is_abc and any(ast.unparse(each).endswith("abstractmethod") for each in decorators)


def _is_test(node: _Function) -> bool:
    decorators = (ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list)
    return node.name.startswith("test") and not any(name.endswith("fixture") for name in decorators)


def _sites(_: str, text: str) -> Iterator[ControlSite]:
    module, starts = parsed(text), [0, *(line.end() for line in re.finditer("\n", f"{text}\n"))]
    for node in ast.walk(module) if module else ():
        if isinstance(node, _Function) and _is_test(node):
            first = node.body[0]
            line = min(one.lineno for one in (first, *getattr(first, "decorator_list", ())))
            start = starts[line - 1]
            before = text[start : start + first.col_offset].encode()[: first.col_offset].decode()
            # A body on the line of its `def` moves to a line of its own.
            indent = f"{text[starts[node.lineno - 1] :][: node.col_offset]} " if before.strip() else before
            *lines, last = failing(ast.unparse(node), f"is_sound__({node.name!r}, locals().get('self'))")
            at, opening = start + len(before), f"\n{indent}" if before.strip() else ""
            end = starts[node.end_lineno or 0] - 1
            late = [Splice(end, end, f"\n{indent}{last}")] if _reaches_its_end(node) else []
            added = opening + "".join(f"{line}\n{indent}" for line in (lines if late else (*lines, last)))
            yield ControlSite(node.name, (Splice(at, at, added), *late))


def _reaches_its_end(test: _Function) -> bool:
    """If it passes. A decorator of the suite's own may be there to expect an exception."""
    is_plain = all(_PLAIN_DECORATOR.match(ast.unparse(decorator)) for decorator in test.decorator_list)
    return is_plain and not any(isinstance(node, ast.Return) for node in ast.walk(test))


PYTHON = Language((".py",), _sites, completed, helpers)
