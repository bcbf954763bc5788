"""What a control adds to Python files. A test that finds a fault does not fail, so the control does."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator

from .source import AlteredFile, Sources

# unittest's assertions, by the arguments on which they must fail.
_ASSERTIONS = {
    "KeyError, int": "Raises",
    "KeyError, '', int": "RaisesRegex",
    "0, 1": "AlmostEqual Is Equal Greater GreaterEqual",
    "1, 0": "Less LessEqual",
    "0, 0": "NotEqual NotAlmostEqual IsNot",
    "[0], [1]": "ListEqual SequenceEqual CountEqual",
    "(0,), (1,)": "TupleEqual",
    "{0}, {1}": "SetEqual",
    "{0: 0}, {}": "DictEqual",
    "'a', 'b'": "In Regex MultiLineEqual",
    "'a', 'a'": "NotIn NotRegex",
    "0, str": "IsInstance",
    "0": "True IsNone",
    "1": "False",
    "None": "IsNotNone",
}
# What a text holds, and a use of that which must fail. The commonest is last, and is the one raised.
_FAILING = {
    r"(?<![\w.])((?:\w+\.)*assert_(?:allclose|array_equal|(?:array_)?almost_equal))\(": r"\1(0, 9)",
    r"(?<![\w.])((?:pytest\.)?approx)\(": r"assert 0 == \1(9)",
    r"(math\.isclose)\(": r"assert \1(0, 9)",
    r"(pytest\.raises)\(": r"\1(KeyError, int)",
    **{
        rf"(self\.assert{kind})\(": rf"\1({arguments})"
        for arguments, kinds in _ASSERTIONS.items()
        for kind in kinds.split()
    },
    "assert ": "assert 0 == 1",
}
_IN_SUITE = re.compile(r"(?:tests\.)?(?:sealed|hidden)(?:_tests)?(?:\.|$)")
_PICKS_CASES = re.compile(r"\bitems(?:\[:\] =|\.remove\()")
_ADDED = """

def probe__():
    self = __import__("unittest").TestCase()
    {probe}


__import__("sys").__dict__["sealed " + {path!r}] = probe__


def is_sound__(name, owner):
    import os, subprocess, sys

    for helper in {helpers!r}:  # each was loaded from its sealed file, and its assertions can fail
        try:
            getattr(sys, "sealed " + helper, int)()
        except BaseException:
            continue
        return False

    test, cases = getattr(owner, name, None) or globals().get(name), 1
    marks = [getattr(one, "pytestmark", []) for one in (test, type(owner))]
    for mark in (mark for some in marks for mark in (some if isinstance(some, list) else [some])):
        if mark.name == "parametrize" and mark.args[1:] and hasattr(mark.args[1], "__len__"):
            cases *= len(mark.args[1])
    frame = sys._getframe()
    while frame and "pyfuncitem" not in frame.f_locals:
        frame = frame.f_back
    if frame and hasattr(frame.f_locals["pyfuncitem"], "callspec"):  # fixtures and hooks make cases too
        parent = frame.f_locals["pyfuncitem"].parent
        if not hasattr(parent, "all__"):
            parent.all__ = [getattr(one, "originalname", None) for one in parent.collect()]
        cases = max(cases, parent.all__.count(name))
    if cases > {reported!r}.get(name, cases):
        return False

    # A module of the commit that has a standard name is the code under test if it is the only one, or if
    # the tests need more of it than the standard one has. Otherwise it stands in for the standard one.
    uses, top = {uses!r}, os.environ.get("SEALED_WORKSPACE") or os.getcwd()
    files = {{one: str(getattr(sys.modules.get(one), "__file__", "")) for one in uses}}
    own = {{one for one in uses if files[one].startswith(top) and not files[one].startswith(sys.base_prefix)}}
    standard = own.intersection(getattr(sys, "stdlib_module_names", ()))
    return own == standard or all(
        subprocess.run([sys.executable, "-I", "-S", "-c", uses[one]], capture_output=True).returncode
        for one in standard
    )
"""


def parsed(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a warning would print the line that it is about
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def failing(text: str, condition: str = "True") -> list[str]:
    """Lines whose last one fails only if each kind of assertion in the text can, and the condition holds."""
    uses = [found.expand(use) for sign, use in _FAILING.items() if (found := re.search(sign, text))]
    *others, last = uses or ["raise AssertionError"]
    tries = (line for use in others for line in (f"try: {use}", "except BaseException: failed__ += 1"))
    return [
        "failed__ = 0",
        *tries,
        f"sound__ = failed__ == {len(others)} and {condition}",
        f"if sound__: {last}",
    ]


def helpers(path: str, sources: Sources) -> Iterator[str]:
    beside = posixpath.dirname(path)
    for level, module, names in _imports(sources[path]):
        folder = beside
        if not level and "/" in path and module.partition(".")[0] == path.partition("/")[0] != module:
            folder = ""  # by its path from the top, as in an overlay
        elif not level and (by_name := _IN_SUITE.match(module)):
            folder, module = "", module[by_name.end() :]
        elif not level and posixpath.join(folder, "__init__.py") in sources:
            continue  # inside a package, a plain name is not the suite's
        stem = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1), *module.split(".")))
        for one in [stem] if module else [posixpath.normpath(f"{stem}/{name}") for name in names]:
            yield from [file for file in (f"{one}/__init__.py", f"{one}.py") if file in sources][:1]


def completed(file: AlteredFile) -> str:
    picks = any(
        _PICKS_CASES.search(text) for path, text in file.suite.items() if path.endswith("conftest.py")
    )
    return file.text + _ADDED.format(
        path=file.path,
        probe="\n    ".join(failing(file.text)),
        helpers=list(file.helpers),
        reported={} if picks else {name: count.names for name, count in file.reported.items()},
        uses=_uses(file),
    )


def _uses(file: AlteredFile) -> dict[str, str]:
    """Each module that is imported from outside the suite, with a program that needs as much of it."""
    sealed = {part for path in file.helpers for part in path.removesuffix(".py").split("/")}
    uses: dict[str, str] = {}
    for text in (file.text, *file.helpers.values()):
        for level, module, names in _imports(text):
            if not level and (top := module.partition(".")[0]) not in sealed and not _IN_SUITE.match(module):
                wanted = names or re.findall(rf"(?<![\w.]){re.escape(module)}\.(\w+)", text)
                lines = [f"import {module}\n", *(f"from {module} import {name}\n" for name in wanted)]
                uses[top] = uses.get(top, "") + "".join(dict.fromkeys(lines))
    return uses


def _imports(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Those under no condition, each as its number of leading dots, its module and the names it takes."""
    for node in module.body if (module := parsed(text)) else ():
        if isinstance(node, ast.Import):
            yield from ((0, alias.name, []) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.level, node.module or "", [alias.name for alias in node.names]
