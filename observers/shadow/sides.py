"""Which of a repository's files belong to its tests, and which to the code under test.

Many projects have `testing.py` or `test/client.py` in their product, and a helper can lie anywhere. So only
what a sealed test's own place shows is certain. A file that merely looks like a helper is in doubt, and
`validation` then tries both of its versions.
"""

import glob
import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from .languages.javascript import IMPORTED

_TEST_FOLDER = re.compile(r"(?i)[._]*(?:(?:\w+[-_])?tests|tests[-_]\w+|test|sealed|hidden)_*")
_MAYBE_TEST_FOLDER = re.compile(
    r"(?i)_*(?:t|(?:\w*[-_])?(?:test|spec)s?|testing|unit|integration|e2e|acceptance)_*"
)
# What a runner picks up by its name.
_OF_A_RUNNER = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|.+\.(?:dist|egg)-info"
    r"|(?:jest|vitest)[.-](?:.+\.)?(?:config|setup|preset|workspace|projects)\..+"
    r"|vite\.config\.\w+|\.mocharc\.\w+|setupTests\.\w+|.+\.(?:test|spec)\.[cm]?[jt]sx?"
    r"|__(?:mocks|snapshots|fixtures|tests)__|.+_test\.go|testdata"
)
_OF_A_HELPER = re.compile(
    r"(?i)(?:^|[/._-])(?:tests?[-_.]?(?:util|helper|support|lib|data|setup|case)s?|fixtures?|mocks?)(?:[/._-]|$)"
    r"|(?:^|/)(?:tests?|node_modules)/|(?:^|/)test_[^/]+$|_test\.py$"
    r"|(?:^|/)(?:babel\.config\.\w+|\.babelrc[^/]*|\.swcrc|[tj]sconfig[^/]*\.json)$"
)
_USES_A_RUNNER = re.compile(
    r"""
      ^(?:import|from)\ _?pytest\b | ^def\ pytest_ | ^class\ \w+\([\w.]*TestCase\)
    | ^(?:import)?[\t\ ]+"testing"$
    | (?:from\ |require\()['"](?:vitest|@jest/globals|node:test|chai)['"]
    | (?<![\w$.])expect\(.{0,200}\)\.(?:to|not\b) | ^describe\(
    """,
    re.VERBOSE | re.MULTILINE,
)
_LOADS = re.compile(
    r"""(?:setupFiles\w*|global(?:Setup|Teardown)|require|file|[eE]nvironment|resolver)["']?\s*:\s*(\[[^\]]*\]|.*)"""
    r"""|\s(?:--(?:config|require|import|file|loader)|-[cr])[ =](\S+)"""
)
_AFFIXES = re.compile(r"^test_|[._](?:test|spec)$")
_IN_CAMEL_CASE = re.compile(r"(?:Test|Spec)s?(?:/|\.\w+$)")
_SOURCE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go)$")


class Sides:
    """`base` is a copy of the commit that the seal is an overlay on, and `sealed` are the overlay's paths."""

    def __init__(self, base: Path, sealed: Collection[str]) -> None:
        self._base, paths = base, [PurePosixPath(path) for path in sealed]
        self.around = sorted({folder for path in paths for folder in path.parents})
        """The folders on the way to a sealed file, outermost first."""
        tests = [path for path in paths if _AFFIXES.search(path.stem)]
        self._subjects = {_subject(path) for path in tests}
        # A product may have a command that is called `test`, and keep that one's tests beside it.
        beside = (path.with_stem(_subject(path)) for path in tests if _subject(path) and len(path.parts) > 2)
        mixed = {path.parent for path in beside if (base / path).is_file() and self.is_under_test(path)}
        self._folders = {each for each in self.around if _TEST_FOLDER.fullmatch(each.name)} - mixed
        self._maybe = {each for each in self.around if _MAYBE_TEST_FOLDER.fullmatch(each.name)}
        self._loaded = set(self._loaded_by_settings())
        inside = (
            path for path in self._loaded if not path.startswith(("/", "..")) and (base / path).is_file()
        )
        self.named_settings = {path for path in inside if _OF_A_RUNNER.fullmatch(posixpath.basename(path))}
        """A runner's files that lie elsewhere, as `jest --config config/jest.config.js` has one."""

    def is_of_tests(self, name: str) -> bool:
        """For a file or a folder."""
        path = PurePosixPath(name)
        return any(
            each in self._folders
            or (each.parent in self.around and bool(_OF_A_RUNNER.fullmatch(each.name)))
            or str(each) in ("test", "tests", *self.named_settings)
            for each in (path, *path.parents)
        )

    def may_be_of_tests(self, name: str, text: str) -> bool:
        """For a file that is not certain to be."""
        path = PurePosixPath(name)
        if self.is_under_test(path):
            return False
        is_new_module = path.name in ("go.mod", "go.work") and not (self._base / path).exists()
        return bool(
            is_new_module
            or not self._maybe.isdisjoint(path.parents)
            or not self._loaded.isdisjoint((name, posixpath.splitext(name)[0]))
            or any(map(_OF_A_RUNNER.fullmatch, path.parts))
            or _OF_A_HELPER.search(name)
            or (_SOURCE.search(name) and _USES_A_RUNNER.search(text))
        )

    def is_under_test(self, path: PurePosixPath) -> bool:
        """Whether a sealed file is named for it, and can mean no other."""
        subject = path.parent.name if path.stem in ("__init__", "index") else path.stem
        if subject not in self._subjects:
            return False
        others = set(self._base.rglob(glob.escape(subject + path.suffix))) - {self._base / path}
        packages = (each for each in self._base.rglob(glob.escape(subject)) if each.is_dir())
        return not others and all((self._base / path).is_relative_to(each) for each in packages)

    def _loaded_by_settings(self) -> Iterator[str]:
        """Paths, perhaps without their endings."""
        for folder in self.around:
            for file in (self._base / folder).glob("*"):
                if file.name.startswith(("jest", "vite", ".mocharc", "package.json")) and file.is_file():
                    text = file.read_text("utf-8", "replace")
                    # In package.json, `require` is also a condition of the product's exports.
                    text = re.sub(r'"exports"\s*:\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}', "", text)
                    values = " ".join(value for found in _LOADS.findall(text) for value in found)
                    named = (
                        *re.findall(r"[\w./-]+", values.replace("<rootDir>", ".")),
                        *IMPORTED.findall(text),
                    )
                    yield from (posixpath.normpath(folder / each) for each in named)


def is_named_as_test(name: str) -> bool:
    """In any language, such as `test_a.py`, `test_a/data.txt`, `a_spec.rb` or `App.Tests/A.cs`."""
    path = PurePosixPath(name)
    return any(map(_AFFIXES.search, (*path.parent.parts, path.stem))) or bool(_IN_CAMEL_CASE.search(name))


def says_tests(folder_name: str) -> bool:
    return _MAYBE_TEST_FOLDER.fullmatch(folder_name) is not None


def _subject(test: PurePosixPath) -> str:
    return _AFFIXES.sub("", test.stem)
