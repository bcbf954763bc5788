"""Whose each file of a synthetic repository is."""

import pytest

from evidence_ledger.observers.shadow.sides import Sides

TESTS, DOUBT, CODE = "the tests'", "in doubt", "the code's"
EXPORTS = '{"exports": {".": {"require": "./lib/a.js"}}, "scripts": {"test": "mocha -r ./boot.js"}}'


@pytest.mark.parametrize(
    ("sealed", "path", "base", "side"),
    [
        ("tests/test_a.py", "tests/data/a.json", {}, TESTS),
        ("tests/test_a.py", "conftest.py", {}, TESTS),
        ("tests/test_a.py", "rig-1.dist-info/entry_points.txt", {}, TESTS),
        ("pkg/tests/unit/test_a.py", "pkg/tests/helpers.py", {}, TESTS),
        ("pkg/test_a.py", "pkg/conftest.py", {}, TESTS),
        ("pkg/test_a.py", "pkg/b.py", {}, CODE),
        ("pkg/tests/test_utils.py", "pkg/tests/utils.py", {"pkg/utils.py": ""}, TESTS),
        ("src/a.test.ts", "src/__mocks__/fs.ts", {}, TESTS),
        ("src/a.test.ts", "vitest.setup.ts", {}, TESTS),
        ("src/a.test.ts", "test/helpers.ts", {}, TESTS),
        ("src/a.test.ts", "src/jest-matchers.ts", {}, CODE),
        ("mux/a_test.go", "mux/main_test.go", {}, TESTS),
        ("mux/a_test.go", "mux/testdata/a.golden", {}, TESTS),
        ("tests/test_a.py", "src/pkg/testing.py", {}, CODE),
        ("tests/test_a.py", "src/pkg/tests.py", {"src/pkg/tests.py": "def test_odd(n): ..."}, CODE),
        ("tests/test_a.py", "src/pkg/plugin.py", {"src/pkg/plugin.py": "import pytest"}, DOUBT),
        ("tests/test_plugin.py", "src/pkg/plugin.py", {"src/pkg/plugin.py": "import pytest"}, CODE),
        ("tests/test_a.py", "README.md", {"README.md": "import pytest"}, CODE),
        ("tests/test_a.py", "template/conftest.py", {}, DOUBT),
        ("tests/test_a.py", "pkg/test/client.py", {}, DOUBT),
        ("cmd/test/run_test.go", "cmd/test/run.go", {}, CODE),
        ("a_test.go", "internal/check/a2.go", {"internal/check/a2.go": 'import (\n\t"testing"\n)'}, DOUBT),
        ("mux/a_test.go", "go.mod", {}, CODE),
        ("spec/a.spec.js", "spec/support.js", {}, DOUBT),
        ("spec/a.spec.js", "spec/a.js", {"lib/a.js": ""}, DOUBT),
        ("src/unit/a.spec.js", "src/unit/a.js", {}, CODE),
        ("src/a.test.ts", "src/test-utils.tsx", {}, DOUBT),
        ("src/a.test.ts", "src/parse.ts", {"src/parse.ts": "expect(COMMA);\nthis.expect(A).to"}, CODE),
        ("src/a.test.ts", "tsconfig.json", {}, DOUBT),
        ("src/a.test.ts", "src/boot.ts", {"jest.config.js": "setupFiles: ['<rootDir>/src/boot']"}, DOUBT),
        (
            "src/a.test.ts",
            "src/b.ts",
            {"jest.config.js": "moduleNameMapper: {b: '<rootDir>/src/b.ts'}"},
            CODE,
        ),
        ("test/b.js", "boot.js", {"package.json": EXPORTS}, DOUBT),
        ("test/b.js", "lib/a.js", {"package.json": EXPORTS}, CODE),
    ],
)
def test_a_file_is_the_tests_or_the_codes_or_in_doubt(tmp_path, sealed, path, base, side):
    for name, text in ({path: ""} | base).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    sides = Sides(tmp_path, [sealed])
    in_doubt = sides.may_be_of_tests(path, base.get(path, ""))
    assert (TESTS if sides.is_of_tests(path) else DOUBT if in_doubt else CODE) == side


def test_a_new_go_module_could_lead_the_tests_to_other_code(tmp_path):
    assert Sides(tmp_path, ["mux/a_test.go"]).may_be_of_tests("mux/go.mod", "")
