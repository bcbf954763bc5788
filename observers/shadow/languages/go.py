"""Go's tests, fuzz targets and examples, and the package that they have to lie in."""

import os
import posixpath
import re
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from .source import COMMENT, AlteredFile, ControlSite, Language, Outline, Sources, Splice, distinct

_LITERAL = r"""`[^`]*`|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])++'"""
_TEST = re.compile(
    r"^func ((?:Test|Fuzz)(?![a-z])\w*)\(\s*(\w*)\s*\*(?:\w+\.)?[TF],?\s*\)\s*\{", re.MULTILINE
)
_EXAMPLE = re.compile(r"^func (Example(?![a-z])\w*)\(\)\s*\{", re.MULTILINE)
_OUTPUT = re.compile(r"//\s*(?:unordered )?output:(\s*(?://\s*)*[^\s/}])?", re.IGNORECASE)
# testify's assertions, with arguments on which they must fail.
_TESTIFY = {
    "Equal|EqualValues|Exactly|Greater|Len|Contains|ElementsMatch": "0, 1",
    "InDelta": "0, 9, 1",
    "NotEqual|Less": "0, 0",
    "True": "false",
    "False|Nil|Empty|Zero": "true",
    "Error|NotNil|NotEmpty": "nil",
}
_PACKAGE = re.compile(r"^package (\w+)", re.MULTILINE)
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)
_PLATFORMS = (
    "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows"
    "|386|amd64|arm|arm64|loong64|mips|mips64|mips64le|mipsle|ppc64|ppc64le|riscv64|s390x|wasm"
)
_OWN_TAG = re.compile(rf"^//go:build (?!(?:{_PLATFORMS}|unix|cgo|race|ignore)$)(\w+)$", re.MULTILINE)
_CONSTRAINT = re.compile(r"^//(?:go:build| \+build) ", re.MULTILINE)
# A test that asks for `-short` and passes under it has left something out.
_NOT_SHORT = ' && flag__.Lookup("test.short").Value.String() != "true"'
# Whether `-run` and `-skip` leave a test all of its subtests. One that they leave out is never reported.
# Outside brackets, `|` parts a pattern's choices, and `/` parts the levels of each.
_UNFILTERED = r"""(test string) bool {
	for _, option := range []string{"test.run", "test.skip"} {
		given := flag__.Lookup(option)
		if given == nil { continue }
		pattern, start, level, depth, inClass, applies := given.Value.String()+"|", 0, 0, 0, false, false
		for i := 0; i < len(pattern); i++ {
			switch c := pattern[i]; {
			case c == '\\': i++
			case c == '[' || c == ']': inClass = c == '['
			case inClass:
			case c == '(': depth++
			case c == ')': depth--
			case depth == 0 && (c == '/' || c == '|'):
				part := pattern[start:i]
				if level == 0 {
					applies, _ = regexp__.MatchString(part, test)
				} else if applies && (option == "test.skip" || (part != "" && part != "." && part != ".*")) {
					return false
				}
				start, level = i+1, level+1
				if c == '|' { level = 0 }
			}
		}
	}
	return true
}
"""


def files(sources: Sources) -> list[str]:
    return [path for path in sources if path.endswith("_test.go") and "testdata" not in path.split("/")]


def names(sources: Sources, _: Sources) -> list[str]:
    sites = ((path, site) for path in files(sources) for site in _sites(path, sources[path]))
    return distinct((posixpath.dirname(path), site.name) for path, site in sites)


def own_tags(sources: Sources) -> list[str]:
    """The build tags that turn files of tests on, and that Go does not set by itself."""
    return sorted({tag for path in files(sources) for tag in _OWN_TAG.findall(sources[path])})


def conditional(sources: Sources) -> Iterator[str]:
    """The tests that are built only for some platforms, versions or mixes of tags, by both their names."""
    for path in files(sources):
        is_constrained = _CONSTRAINT.search(text := sources[path]) and not _OWN_TAG.search(text)
        if is_constrained or re.search(rf"_(?:{_PLATFORMS})_test\.go$", path):
            for site in _sites(path, text):
                yield from (site.name, f"{posixpath.dirname(path)}::{site.name}")


def functions(sources: Sources) -> list[str]:
    """A name comes once for each package that has it."""
    return [site.name for path in files(sources) for site in _sites(path, sources[path])]


def home(sources: Sources, tree: Path, usual: Path) -> Path | None:
    """Where the suite goes if its tests are part of one of the commit's packages.

    Tests in a package named for the suite's `usual` folder are part of none if they import the code.
    """
    module = _MODULE.search(_text(tree / "go.mod"))
    for path in files(sources):
        folder, package = PurePosixPath(path).parent.parts, _package(sources[path]) or "_test"
        stands_apart = module and f'"{module[1]}' in sources[path] and package == usual.name
        if package.endswith("_test") or stands_apart:
            continue
        for parts in _folders_of(package, tree):
            top = parts[: len(parts) - len(folder)]
            if (*top, *folder) == parts:
                return Path(*top)
    return None


def _folders_of(package: str, tree: Path) -> Iterator[tuple[str, ...]]:
    """Nearest to the top first."""
    for found in sorted(tree.rglob("*.go"), key=lambda found: (len(found.parts), found)):
        parts = found.parent.relative_to(tree).parts
        is_code = not found.name.endswith("_test.go") and {"vendor", "testdata"}.isdisjoint(parts)
        modules = sum(tree.joinpath(*parts[:end], "go.mod").exists() for end in range(len(parts) + 1))
        if is_code and modules < 2 and _package(_text(found)) == package:
            yield parts


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() and not path.is_symlink() else ""


def _package(text: str) -> str | None:
    return found[1] if (found := _PACKAGE.search(text)) else None


def _sites(path: str, text: str) -> Iterator[ControlSite]:
    outline = Outline(text, COMMENT, _LITERAL)
    for test in _TEST.finditer(outline.code):
        t = test[2].strip("_") or "t"
        body = outline.code[test.end() : outline.closer(test.end() - 1)]
        is_whole = f"{_unfiltered(path)}({t}.Name())" + _NOT_SHORT * ("testing.Short()" in body)
        failing = f"if {is_whole} {{ {_failing(body, t)} }};"
        yield ControlSite(test[1], (Splice(*test.span(2), t), Splice(test.end(), test.end(), failing)))
    for example in _EXAMPLE.finditer(outline.code):
        # One that states no output is only compiled. One that expects none cannot be made to lack it.
        if output := _OUTPUT.search(text, example.end(), outline.closer(example.end() - 1)):
            yield ControlSite(
                example[1],
                (Splice(example.end(), example.end(), "if true { return };"),) if output[1] else (),
            )


def _failing(body: str, t: str) -> str:
    """By the library that the test checks with, since go.mod can replace that with one that never fails."""
    for names, arguments in _TESTIFY.items():
        if testify := re.search(rf"\b(?:assert|require)\.(?:{names})\({t},", body):
            return f"{testify[0]} {arguments});"
    if compared := re.search(r"\bcmp\.(?:Diff|Equal)\(", body):
        differs = 'cmp.Diff(0, 1) != ""' if "Diff" in compared[0] else "!cmp.Equal(0, 1)"
        return f'if {differs} {{ {t}.Fatal("altered") }};'
    return f'{t}.Fatal("altered");'


def _unfiltered(path: str) -> str:
    """Files share their package's names, so each has its own for the function."""
    return f"unfiltered{zlib.crc32(os.fsencode(path))}__"


def _completed(file: AlteredFile) -> str:
    if (clause := _PACKAGE.search(Outline(file.text, COMMENT, _LITERAL).code)) is None:
        return file.text
    head, rest = file.text[: clause.end()], file.text[clause.end() :]
    return (
        f'{head}; import (flag__ "flag"; regexp__ "regexp"){rest}\nfunc {_unfiltered(file.path)}{_UNFILTERED}'
    )


GO = Language(("_test.go",), _sites, _completed)
