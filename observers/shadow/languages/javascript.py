"""The tests of JavaScript and TypeScript: `describe`, `it` and `test`, as all of their runners have them."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ....projections.shadow.names import ANY_TEXT
from .javascript_control import completed
from .source import COMMENT, AlteredFile, ControlSite, Language, Outline, Sources, Splice

SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
_HOLE = r"\$\{(?:[^{}`]|`[^`]*`|\{[^{}]*\})*+\}"
_TEMPLATE = rf"`(?:\\[\s\S]|{_HOLE}|[^`\\])*+`"
_STRING = r"""(?<!\w)'(?:\\[\s\S]|[^'\\\n])*+'|"(?:\\[\s\S]|[^"\\\n])*+\""""
_REGEX = r"(?:(?<=[(,=:\[!&|?])|(?<=[(,=:\[!&|?>n] ))/(?![*/>])(?:\\.|\[(?:\\.|[^\]\\\n])*+\]|[^/\\\n\[])++/"
_CALLEE = re.compile(r"(?<![\w$.])(?<!function )[xf]?(describe|suite|context|it|test|specify)\b")
_MODIFIER = re.compile(r"\s*\.\s*(\w+)\s*")
_FACTORIES = {"each", "for", "skipIf", "runIf"}  # each takes arguments, and returns what takes the test
_MODIFIERS = {"only", "skip", "todo", "concurrent", "sequential", "shuffle", "describe", "failing", "fails"}
_OF_TYPES = re.compile(r"\.(?:test|spec)-d\.\w+$")
_PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|\$[\w#]+(?:\.\w+)*")
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,5})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|([\s\S]))")
_AT_THE_TOP = re.compile(
    r"""^(?:import|const|let|var) (?!type )([\w\s{},*:$]+?)(?:from\s*|=\s*require\()['"](\.\.?/[^'"]+)""",
    re.MULTILINE,
)
IMPORTED = re.compile(r"""(?:from|import|require)\s*\(?['"](\.\.?/[^'"]+)""")
_LOADED = re.compile(
    r"""(?<![\w$.])require\((?P<required>['"]\.\.?/[^'"]+['"])\)"""
    r"""|^import (?!type )[\w\s{},*$]+?from\s*(?P<imported>['"]\.\.?/[^'"]+['"])"""
    r"(?P<how> *(?:with|assert) *\{[^}]*\})?",
    re.MULTILINE,
)


class _Call(NamedTuple):
    is_group: bool
    title: str
    start: int
    opener: int
    closer: int
    is_inverted: bool
    table: tuple[int, int] | None
    """Where the brackets or the quotes of its table are."""


def files(sources: Sources) -> list[str]:
    """Those with tests, but for the ones that another imports."""
    scripts = {path: text for path, text in sources.items() if path.endswith(SUFFIXES)}
    imported = {_beside(path, target) for path, text in scripts.items() for target in IMPORTED.findall(text)}
    return [
        path
        for path, text in scripts.items()
        if imported.isdisjoint(((stem := posixpath.splitext(path)[0]), f"{stem}.js", path))
        and any(_sites(path, text))
    ]


def names(sources: Sources, _: Sources) -> list[str]:
    return [site.name for path in files(sources) for site in _sites(path, sources[path])]


def conditional(sources: Sources) -> Iterator[str]:
    """The tests that may never run: of types, or in a branch, a loop or a function besides their groups'."""
    for path in files(sources):
        code = _outline(sources[path]).code
        for name, around, call in _tests(path, sources[path]):
            depth = code.count("{", 0, call.start) - code.count("}", 0, call.start)
            is_plain = all(_begins_a_statement(code, each.start) for each in (*around, call))
            if depth > len(around) or not is_plain or _OF_TYPES.search(path):
                yield name


def _begins_a_statement(code: str, start: int) -> bool:
    return code[code.rfind("\n", 0, start) + 1 : start].strip()[-1:] in ("", ";", "{", "}")


def _tests(path: str, text: str) -> Iterator[tuple[str, tuple[_Call, ...], _Call]]:
    """Each test's name, the groups around it, and its call."""
    around: tuple[_Call, ...] = ()
    for call in _calls(text):
        around = tuple(outer for outer in around if outer.closer > call.opener)
        if not call.is_group and all(outer.is_group for outer in around):
            yield "::".join(filter(None, (path, *(each.title for each in (*around, call))))), around, call
        around += (call,)


def _sites(path: str, text: str) -> Iterator[ControlSite]:
    for name, around, call in _tests(path, text):
        looped = (outer for outer in around if outer.table or ANY_TEXT in outer.title)
        edits = (
            *(edit for outer in looped for edit in _wrapped(text, outer, None)),
            *_wrapped(text, call, name),
        )
        yield ControlSite(name, () if call.is_inverted else edits)


def _wrapped(text: str, call: _Call, test: str | None) -> Iterator[Splice]:
    """Passes the arguments of a test, or for None of a group, through what the control adds."""
    rows: int | str = 0
    if call.table and text[call.table[0]] == "`":
        heading, *cells = re.split(_HOLE, text[slice(*call.table)])
        rows = len(cells) // (heading.count("|") + 1)
    elif call.table:
        rows, (start, end) = "table__.rows", call.table
        yield from (Splice(start + 1, start + 1, "...table__("), Splice(end, end, ")"))
    yield Splice(call.opener + 1, call.opener + 1, f"...altered__({json.dumps(test)}, {rows}, ")
    yield Splice(call.closer, call.closer, ")")


def _calls(text: str) -> Iterator[_Call]:
    outline = _outline(text)
    code = outline.code
    for callee in _CALLEE.finditer(code):
        position, modifiers, table = callee.end(), set(), None
        while (modifier := _MODIFIER.match(code, position)) and modifier[1] in _MODIFIERS | _FACTORIES:
            position = modifier.end()
            modifiers.add(modifier[1])
            if modifier[1] in _FACTORIES:
                arguments = _arguments(outline, position)
                position, table = arguments[1] + 1, arguments if modifier[1] in ("each", "for") else table
        # A bracket may close first, as in `(isSlow ? it.skip : it)("adds", …)`.
        if (opening := re.compile(r"\s*\)?\(").match(code, position)) is None:
            continue
        opener = opening.end() - 1
        first, *rest = outline.split(opener + 1, closer := outline.closer(opener), ",")
        title = _title(text, outline, first, is_table=table is not None)
        has_body = rest and re.search(r"=>|\bfunction\b", code[rest[0][0] : closer])
        if title != ANY_TEXT or modifiers or has_body:
            is_group = callee[1] in ("describe", "suite", "context") or "describe" in modifiers
            is_inverted = not modifiers.isdisjoint(("failing", "fails"))
            yield _Call(is_group, title, callee.start(), opener, closer, is_inverted, table)


def _arguments(outline: Outline, position: int) -> tuple[int, int]:
    """They are in brackets or a template, perhaps after TypeScript's `<types>`."""
    if types := re.compile(r'<[\s\S]{0,2000}?(?<!=)>(?=[("])').match(outline.code, position):
        position = types.end()
    if outline.code.startswith('"', position):
        return position, outline.code.find('"', position + 1)
    return position, outline.closer(position)


def _title(text: str, outline: Outline, span: tuple[int, int], *, is_table: bool) -> str:
    pieces = []
    for start, end in outline.split(*span, "+"):
        if literal := re.compile(r'\s*"(_*)"\s*').fullmatch(outline.code, start, end):
            piece = text[literal.start(1) : literal.end(1)]
            piece = re.sub(_HOLE, ANY_TEXT, piece) if text[literal.end(1)] == "`" else piece
            pieces.append(_ESCAPE.sub(_unescaped, piece))
        else:
            pieces.append(ANY_TEXT)
    title = "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "%".join(_PLACEHOLDER.sub(ANY_TEXT, part) for part in title.split("%%")) if is_table else title


def _unescaped(escape: re.Match[str]) -> str:
    if escape[4]:
        return {"n": "\n", "t": "\t", "r": "\r", "\n": ""}.get(escape[4], escape[4])
    return chr(int(escape[1] or escape[2] or escape[3], 16))


def _helpers(path: str, sources: Sources) -> Iterator[str]:
    """Not one that the file names twice, as to mock it, nor one that TypeScript may need only for types."""
    code = _outline(text := sources[path]).code
    for found in _AT_THE_TOP.finditer(text):
        target = _beside(path, found[2])
        stems = (target.removesuffix(".js"), f"{target}/index")
        fitting = {target, *(stem + suffix for stem in stems for suffix in SUFFIXES)} & sources.keys()
        taken = "|".join(re.findall(r"\b(?!type\b|as\b)\w+", found[1]))
        value = rf"(?<![\w.])(?:{taken})(?:\.\w+)?\(|(?:[\w>]\(|\bof )(?:{taken})\b(?!\s*[:?])"
        is_used = "require(" in found[0] or re.search(value, code)
        is_code = code.startswith(found[0][:3], found.start())
        if len(fitting) == 1 and is_used and is_code and text.count(found[2]) == 1:
            yield from (
                file for file in fitting if file.endswith(SUFFIXES) and "const enum" not in sources[file]
            )


def _completed(file: AlteredFile) -> str:
    """Each sealed JSON file that it loads is compared with the sealed text, before a test can change it."""
    code, data, at_the_end = _outline(file.text).code, {}, []

    def compared(found: re.Match[str]) -> str:
        named = found["required"] or found["imported"]
        target = _beside(file.path, named[1:-1])
        fitting = {target, *(target + suffix for suffix in (".json", *SUFFIXES))} & file.suite.keys()
        is_code = code.startswith(found[0][:6], found.start())
        is_mocked = re.search(rf"(?i)mock\w*\(\s*.{re.escape(named[1:-1])}", file.text)
        is_typed = re.search(r"\bimport \w+ = $", code[max(0, found.start() - 200) : found.start()])
        path = fitting.pop() if len(fitting) == 1 else ""
        if is_typed or is_mocked or not (is_code and path.endswith(".json")):
            return found[0]
        data[path], check = file.suite[path], f"mockData__({json.dumps(path)}, "
        if found["required"]:  # perhaps in a test, which now fails before it gets there
            at_the_end.append(f"try {{ {check}{found[0]}); }} catch (error) {{}}")
            return f"{check}{found[0]})"
        name = f"data{found.start()}__"
        return f"{found[0]}; import * as {name} from {named}{found['how'] or ''}; {check}{name});"

    text = _LOADED.sub(compared, file.text)
    return completed(file._replace(text="\n".join((text, *at_the_end))), data)


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))


def _outline(text: str) -> Outline:
    return Outline(text, COMMENT, f"{_TEMPLATE}|{_STRING}|{_REGEX}")


JAVASCRIPT = Language(SUFFIXES, _sites, _completed, _helpers)
