"""Tells a file that serves the tests from code, where its name and its place do not.

That only tests refer to a file is not enough, since nothing else imports a library's outermost modules. It
also has to be one that can hold a test's judgement: assertions, or data to compare with.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from .languages.javascript import JAVASCRIPT
from .languages.python_control import parsed

_DATA = re.compile(r"\.(?:(?:nd)?json|jsonl|[ct]sv|ya?ml|txt|xml|snap|golden|out|ans|expected|dat)$")
_USES_ASSERT = re.compile(r"""(?:from |require\()['"](?:node:)?assert\b""")
_ASSERTING = re.compile(r"(?i)(?:^|\.)_*(?:assert\w*|fail)$")


def references(name: str, text: str) -> tuple[str, str] | None:
    """For a file that may judge: patterns for any file that refers to it, and for a test that leans on it."""
    path = PurePosixPath(name)
    if _DATA.search(name):
        return (named := rf"(?<![\w.-]){re.escape(path.name)}\b"), named
    if name.endswith(JAVASCRIPT.suffixes) and path.stem != "index" and _USES_ASSERT.search(text):
        return (imported := rf"""['"/]{re.escape(path.stem)}(?:\.\w+)?['"]"""), imported
    if name.endswith(".py") and (checks := "|".join(_checks(text))):
        module = re.escape(path.parent.name if path.stem == "__init__" else path.stem)
        return rf"(?m)^[ \t]*(?:from|import) (?:.*\([^)]*|.*)\b{module}\b", rf"\b(?:{checks})\("
    return None


def _checks(text: str) -> Iterator[str]:
    """The functions that assert and do nothing else: they give no result, and change no object."""
    for function in ast.walk(module) if (module := parsed(text)) else ():
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            nodes = list(ast.walk(function))
            if any(map(_asserts, nodes)) and not any(map(_has_effect, nodes)):
                yield function.name


def _asserts(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) or (
        isinstance(node, ast.Call) and _ASSERTING.search(ast.unparse(node.func)) is not None
    )


def _has_effect(node: ast.AST) -> bool:
    match node:
        case ast.Return(value=ast.expr()) | ast.Yield() | ast.YieldFrom() | ast.Global():
            return True
        case ast.Attribute(ctx=ast.Store() | ast.Del()) | ast.Subscript(ctx=ast.Store() | ast.Del()):
            return True
        case ast.Expr(value=ast.Call() | ast.Await() as call):
            return not _asserts(call)
    return False
