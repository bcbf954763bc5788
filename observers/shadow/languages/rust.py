"""Rust's tests: functions under `#[test]`, or under a library's attribute such as `#[tokio::test]`."""

import posixpath
import re
from collections.abc import Iterator

from .source import COMMENT, ControlSite, Language, Outline, Sources, Splice, distinct

_LITERAL = r"""\bb?r(?P<hashes>#*)"[\s\S]*?"(?P=hashes)|"(?:\\[\s\S]|[^"\\])*+"|'(?:\\.[^'\n]*|[^'\\\n])'"""
_ATTRIBUTE = re.compile(r"#\[\s*(?:\w+::)*(\w+)")
_MARKS = {"test", "rstest", "test_case"}
_FUNCTION = re.compile(r"\s*(?:pub(?:\([^)]*\))?\s+)?(?:async\s+)?fn\s+(\w+)[^(]*\(")
_MODULE = re.compile(r"\bmod\s+(\w+)\s*([{;])")
_FAILING = {
    "debug_assert": "debug_assert!(0 == 1);",
    "assert_eq!": "assert_eq!(0, 1);",
    "assert_ne!": "assert_ne!(0, 0);",
}


def files(sources: Sources) -> list[str]:
    """The roots of its crates: the files that are no other's module."""
    texts = {path: text for path, text in sources.items() if path.endswith(".rs")}
    modules = {
        posixpath.join(folder, name) + ending
        for path, text in texts.items()
        for name, end in _MODULE.findall(Outline(text, COMMENT, _LITERAL).code)
        for folder in (posixpath.dirname(path), path.removesuffix(".rs"))
        for ending in (".rs", "/mod.rs")
        if end == ";"
    }
    return [path for path in texts if path not in modules and not path.endswith("/mod.rs")]


def names(sources: Sources, _: Sources) -> list[str]:
    return distinct(
        (posixpath.basename(path.removesuffix("/mod.rs")).removesuffix(".rs"), site.name)
        for path, text in sources.items()
        if path.endswith(".rs")
        for site in _sites(path, text, conditional=False)
    )


def _sites(_: str, text: str, *, conditional: bool = True) -> Iterator[ControlSite]:
    """`conditional` tests are those under `#[cfg]`, which may not be compiled."""
    outline = Outline(text, COMMENT, _LITERAL)
    code, attributes = outline.code, set[str]()
    modules = [
        (found.end(), outline.closer(found.end() - 1), found[1])
        for found in _MODULE.finditer(code)
        if found[2] == "{"
    ]
    for attribute in _ATTRIBUTE.finditer(code):
        attributes.add(attribute[1])
        after = outline.closer(attribute.start() + 1) + 1
        if re.compile(r"\s*#\[").match(code, after):
            continue
        function = _FUNCTION.match(code, after)
        if function and attributes & _MARKS and (conditional or "cfg" not in attributes):
            start = code.find("{", outline.closer(function.end() - 1)) + 1
            body = code[start : outline.closer(start - 1)]
            failing = next((use for sign, use in _FAILING.items() if sign in body), "assert!(0 == 1);")
            failing = "if true { return; }" if "should_panic" in attributes else failing
            around = (name for opener, closer, name in modules if opener <= start < closer)
            yield ControlSite("::".join((*around, function[1])), (Splice(start, start, failing),))
        attributes = set()


RUST = Language((".rs",), _sites)
