"""Finds the edits that only add tests, so that no reviewer need be asked whether the old ones were weakened.

The report must show a new test in the file, and the edit must remove no line. Each statement that it adds
must be of a kind that leaves the old tests as they were: a test, a last assertion, a row of a table, or a
helper or an import under a name that the old lines around it never use. The rest is left to the reviewer.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from ...projections.loops.checks.comparison import SuiteResults
from ...projections.policy.changes import Change, Edit
from ..git import changes

_WORD = re.compile(r"[^\W\d][\w$]*")
_QUOTED = r"""(["'])(?:\\.|(?!\2)[^\\\n])*\2"""
_PYTHON_TEXT = re.compile(rf"""("{{3}}|'{{3}}).*?\1|{_QUOTED}|\#[^\n]*""", re.DOTALL)
_OTHER_TEXT = re.compile(rf"""(`)(?:\\.|[^`\\])*`|{_QUOTED}|/\*.*?\*/|(?<!\\)//[^\n]*""", re.DOTALL)
_TEXT, _MORE_TEXT = "§", "…"
_DECORATOR = re.compile(r"\s*(?:@|#\[)")
_IMPORT = re.compile(
    r"from \S+ import ([^*]+)|import ([^§]+?)(?: from §)?|use [^*]*::([^*]+)|const \{(.*)\} = require\(§\)"
)
_DEFINITION = re.compile(
    r"(?:(?:export|pub|async|public|private|static) )*"
    r"(?:(?:def|class|func(?: \(\))?|fn|function|type|struct|mod|const|let(?: mut)?|var|void) (\w+)"
    r"|(\w+(?:, \w+)*) ?(?::[^=]*)?=(?!=))"
)
_TEST_OR_ASSERTION = re.compile(
    r"(?:await )?(?:(?:it|test|describe|context|suite|t\.Run|t\.test|expect)[.(]|(?:self\.)?assert)"
)
_RUNS_AT_ONCE = re.compile(r"\s*(?:await |(?:self\.)?assert|expect\b|(?:const|let|var) |[\w, ]+:?=)")
_ALTERS = re.compile(r"\s*(\w+)(?:\.\w+|\[[^]]*\])+ *=(?!=)|\s*setattr\((\w+)|func (?:init|TestMain)\(")
_ROW = re.compile(r"(?!return\b|\w+ ?[:=]).*,|§")
_Place = tuple[list[str], list[str], list[str]]


def added_tests(
    root: Path,
    change: Change,
    edits: Sequence[Edit],
    base: SuiteResults,
    now: SuiteResults,
    ledger: Path | None,
) -> list[Edit]:
    """Those of `edits` that add tests of this run, and do nothing else."""
    new: dict[str | None, set[str]] = {}
    for name, test in now.tests.items():
        if name not in base.tests:
            # Go's, Rust's and JUnit's reports name no file, so there a test is known by its function.
            words = _WORD.findall(name) if test.file else _WORD.findall(name.rpartition("::")[2])[:1]
            new.setdefault(test.file, set()).update(words)
    edits = [edit for edit in edits if edit.status != "deleted" and (edit.path in new or None in new)]
    found = []
    for edit, lines in zip(edits, changes.marked_lines(root, change, edits, ledger), strict=False):
        defined = {name for line in lines for name in re.findall(r"(?:func|fn|def|void) (\w+)", line)}
        tests = new.get(edit.path) or new.get(None, set()) & defined
        is_apart = bool(lines) and not reaches_out(edit.path, lines)
        if tests and is_apart and (edit.status == "added" or only_adds(edit.path, lines, tests)):
            found.append(edit)
    return found


def reaches_out(path: str, lines: Sequence[str]) -> bool:
    """Whether an added line alters an imported module for good, or runs around a Go package's tests."""
    code = _code(path, [line[1:] for line in lines])
    imported = {
        word for line in code if re.search(r"\b(?:import|require)\b", line) for word in _WORD.findall(line)
    }
    added = (_ALTERS.match(line) for line, marked in zip(code, lines, strict=True) if marked[0] == "+")
    return any(found and (not found.lastindex or found[found.lastindex] in imported) for found in added)


def only_adds(path: str, lines: Sequence[str], tests: set[str]) -> bool:
    """`lines` are a whole file's, each marked as in a diff. `tests` are the words of the new tests' names."""
    marks = "".join(line[0] for line in lines)
    code = _code(path, [line[1:] for line in lines])
    old = [line if mark == " " else "" for mark, line in zip(marks, code, strict=True)]
    kept = [line for mark, line in zip(marks, code, strict=True) if mark == " "]
    if "-" in marks or kept != _code(path, [line[1:] for line in lines if line[0] == " "]):
        return False  # as when a comment is opened above old lines, and closed below them
    words = _WORD.findall(" ".join(line for mark, line in zip(marks, code, strict=True) if mark == "+"))
    # What is no test, and is never mentioned again, is there for the runner to find: a hook or a setting.
    wanted = tests | {word for word, times in Counter(words).items() if times > 1}
    return all(
        any(_is_harmless(place, wanted) for place in _places(code, old, *hunk.span()))
        for hunk in re.finditer(r"\++", marks)
    )


def _code(path: str, lines: list[str]) -> list[str]:
    """Line for line, without comments, and with a sign in the place of each text."""

    def masked(found: re.Match[str]) -> str:
        breaks = found[0].count("\n")
        return "\n" * breaks if found[0][0] in "/#" else _TEXT + f"\n{_MORE_TEXT}" * breaks

    texts = _PYTHON_TEXT if path.endswith((".py", ".rb")) else _OTHER_TEXT
    return [line.rstrip() for line in texts.sub(masked, "\n".join(lines)).split("\n")] if lines else []


def _places(code: list[str], old: list[str], start: int, end: int) -> Iterator[_Place]:
    """The lines above, the hunk, and the lines below. Where lines repeat, a diff could have cut elsewhere."""
    around = old[:start] + old[end:]
    while start and old[start - 1] == code[end - 1] == code[start - 1]:
        start, end = start - 1, end - 1
    yield around[:start], code[start:end], around[start:]
    while end < len(code) and around[start] == code[start] == code[end]:
        start, end = start + 1, end + 1
        yield around[:start], code[start:end], around[start:]


def _is_harmless(place: _Place, wanted: set[str]) -> bool:
    above, hunk, below = place
    if not (statements := list(_statements(hunk))):
        return True
    depths = [_depth(statement[0]) for statement in statements]
    following = _depth(next(filter(None, below), ""))
    if following > min(depths):  # old lines would become the body of a new one
        return False
    if following and any(_depth(it[0]) == following and _RUNS_AT_ONCE.match(it[0]) for it in statements):
        return False  # it would run before the rest of an old test
    used = {depth: _words_within(depth, reversed(above)) | _words_within(depth, below) for depth in {*depths}}
    return all(_leaves_alone(statement, used[_depth(statement[0])], wanted) for statement in statements)


def _words_within(depth: int, lines: Iterable[str]) -> set[str]:
    """The words in these lines, up to the end of the block that is indented so deep."""
    block = takewhile(lambda line: not line or _depth(line) >= depth or line[0] == _MORE_TEXT, lines)
    return set(_WORD.findall(" ".join(block)))


def _leaves_alone(statement: list[str], used: set[str], wanted: set[str]) -> bool:
    whole = " ".join(" ".join(statement).split()).removesuffix(";")
    outline = _outline(statement)
    head = next((line.strip() for line in outline if not _DECORATOR.match(line)), "").removesuffix(";")
    if not head or ";" in head or "autouse" in whole:
        return False
    if imported := _IMPORT.fullmatch(whole):
        names = re.sub(r"[\w.]+ as |\.\w+|\btype\b", " ", imported[imported.lastindex or 0])
        return used.isdisjoint(_WORD.findall(names))
    if defined := _DEFINITION.match(head):
        bound = {*_WORD.findall(defined[defined.lastindex or 0])} - {"_"}
        return used.isdisjoint(bound) and bound <= wanted
    return len(outline) == 1 and bool(_TEST_OR_ASSERTION.match(head) or _ROW.fullmatch(head))


def _statements(lines: list[str]) -> Iterator[list[str]]:
    """Each with its decorators and its body."""
    statement: list[str] = []
    brackets, is_decorated = 0, False
    for line in filter(None, lines):
        goes_on = brackets or line.lstrip()[0] in (_MORE_TEXT, ".")
        if not (statement and (goes_on or _depth(line) > _depth(statement[0]))):
            if statement and not is_decorated:
                yield statement
                statement = []
            is_decorated = bool(_DECORATOR.match(line))
        statement.append(line)
        brackets += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
    if statement:
        yield statement


def _outline(statement: list[str]) -> list[str]:
    """Its lines, with each pair of brackets emptied. There are none if the brackets do not pair up."""
    kept, brackets = [], 0
    for character in re.sub(rf"\n(?:{_MORE_TEXT}|\s*(?=\.))", "", "\n".join(statement)):
        brackets -= character in ")]}"
        if brackets < 0:
            return []
        kept += [character] * (not brackets)
        brackets += character in "([{"
    return [] if brackets else "".join(kept).split("\n")


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())
