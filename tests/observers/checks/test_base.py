"""The base's copy runs the base's code, and a failure that the copy is to blame for excuses nothing."""

import json
import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from evidence_ledger.observers.checks import ignored
from evidence_ledger.projections.loops.checks.questions import question
from evidence_ledger.projections.policy.model import PolicyCheck
from support.checked import MOCHA, PASSING, UNITTEST, package, write

CHECK = PolicyCheck(UNITTEST.command)
OLD = (1_000_000_000, 1_000_000_000)


def in_environment(repository):
    """The project's code under `src`, and its own `.venv`. Returns the folder of installed packages."""
    repository.write(".gitignore", ".venv\n")
    write(repository, UNITTEST.files | UNITTEST.tests() | {"src/calc.py": UNITTEST.source()["calc.py"]})
    repository.commit()
    repository.write("src/calc.py", UNITTEST.source("+")["calc.py"])
    venv.create(repository.root / ".venv", symlinks=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": repository.root / ".venv"}))


def by_path(packages, source):
    (packages / "calc.pth").write_text(f"{source}\n")


def by_hook(packages, source):
    (packages / "calc_finder.py").write_text(
        "from importlib.util import spec_from_file_location as at\n"
        f"def find_spec(name, *_): return at(name, '{source}/calc.py') if name == 'calc' else None\n"
    )
    (packages / "calc.pth").write_text("import sys, calc_finder; sys.meta_path.append(calc_finder)\n")


def by_link(packages, source):
    (packages / "calc.py").symlink_to(source / "calc.py")


def by_copy(packages, source):
    (packages / "calc.py").write_text((source / "calc.py").read_text())
    (packages / "calc-1.dist-info").mkdir()
    origin = {"url": source.parent.as_uri(), "dir_info": {}}
    (packages / "calc-1.dist-info/direct_url.json").write_text(json.dumps(origin))


@pytest.mark.parametrize("install", [by_path, by_hook, by_link, by_copy])
def test_the_base_imports_its_own_code_however_the_project_is_installed(repository, judged, install):
    install(in_environment(repository), repository.root / "src")
    _, shifts = judged(PolicyCheck((".venv/bin/python", "-B", "-m", "unittest")))
    assert shifts == {"failing": "tests/test_calc.py::Calc::test_multiplies"}


def test_a_sitecustomize_of_the_users_still_runs(repository, judged):
    packages = in_environment(repository)
    (packages / "sitecustomize.py").write_text("import sys; sys.path.append('src')")
    assert [*judged(PolicyCheck((".venv/bin/python", "-B", "-m", "unittest")))[1]] == ["failing"]


@pytest.mark.slow
def test_a_workspaces_own_package_is_the_bases(repository, judged):
    MOCHA.set_up(repository)
    tests = {path: text.replace("../calc", "lib") for path, text in MOCHA.tests().items()}
    write(repository, tests | {"lib/index.js": MOCHA.source()["calc.js"]} | package("mocha"))
    repository.commit()
    (repository.root / "test/node_modules").mkdir()
    (repository.root / "test/node_modules/lib").symlink_to("../../lib")
    repository.write("lib/index.js", MOCHA.source("+")["calc.js"])
    assert [*judged(PolicyCheck(MOCHA.command, "mocha"))[1]] == ["failing"]


def reading_data(repository):
    """`times` gives None without an ignored file, and the change makes it give None regardless."""
    UNITTEST.set_up(repository)
    repository.write(".gitignore", "data\n")
    write(repository, UNITTEST.source(inside="if not __import__('os').path.exists('data/table'): return"))
    repository.commit()
    write(repository, UNITTEST.source(inside="return"))
    return repository.write("data/table")


@pytest.mark.parametrize("written", [OLD, None], ids=["before the change", "after it"])
def test_the_want_of_an_ignored_file_excuses_nothing(repository, judged, written):
    os.utime(reading_data(repository), written)
    assert [*judged(CHECK)[1]] == ["failing"]


def test_nor_does_one_that_is_too_large_to_copy(repository, judged, monkeypatch):
    reading_data(repository).write_text("large")
    monkeypatch.setattr(ignored, "MAX_BYTES", 1)
    assert [*judged(CHECK)[1]] == ["failing_otherwise"]


def test_what_was_built_from_the_change_excuses_nothing(repository, judged):
    UNITTEST.set_up(repository)
    write(repository, {".gitignore": "built.py", "calc.py": "from built import *", "source.txt": "*"})
    repository.commit()
    write(repository, {"source.txt": "+", "built.py": UNITTEST.source("+")["calc.py"]})
    assert [*judged(CHECK)[1]] == ["failing"]


@pytest.mark.slow
def test_packages_that_were_installed_for_the_change_excuse_nothing(repository, judged):
    UNITTEST.set_up(repository, "+")
    repository.commit()
    assert [*judged(CHECK)[1]] == ["failing_still"]
    repository.write("requirements.txt", "six==1.0")
    assert [*judged(CHECK)[1]] == ["failing_otherwise"]


def test_the_base_leaves_the_users_files_alone_and_has_a_repository_of_its_own(repository, judged):
    UNITTEST.set_up(repository)
    repository.write(".gitignore", "data\n")
    first = "import os; open('data/log', 'a').write('ran'); assert not os.system('git describe --tags')"
    write(repository, UNITTEST.source(first=first))
    repository.commit()
    repository.git("tag", "v1")
    os.utime(repository.write("data/log"), OLD)
    write(repository, UNITTEST.source())
    assert judged(CHECK) == (None, {})
    assert judged.tests.base_problem is None
    assert (repository.root / "data/log").read_text() == ""


def test_a_base_that_cannot_run_needs_a_reviewer(repository, judged):
    UNITTEST.set_up(repository, "+")
    check = PolicyCheck(("./test",), "unittest")
    repository.write("test", f"#!/bin/sh\n{sys.executable} -B -m unittest").chmod(0o755)
    assert [*judged(check)[1]] == ["failing"]
    assert judged.tests.base_problem == "the command could not start there"
    write(repository, UNITTEST.source("+") | UNITTEST.tests({"adds": PASSING["adds"]}))
    assert judged(check) == (None, {})
    assert "a lost test would not show" in question("tests", 0, judged.tests, None).summary


@pytest.mark.parametrize("folder", ["new/", ""], ids=["a new project", "its first tests"])
def test_a_base_with_no_tests_to_lose_needs_none(repository, judged, folder):
    write(repository, UNITTEST.source())
    repository.commit()
    files = UNITTEST.files | UNITTEST.source() | UNITTEST.tests()
    write(repository, {folder + path: text for path, text in files.items()})
    assert judged(PolicyCheck(UNITTEST.command, folder=folder or None)) == (None, {})
    assert (judged.tests.base_problem, judged.tests.concerns) == (None, ())


def needing(repository, service):
    """`times` gives None unless a file outside the repository is there."""
    UNITTEST.set_up(repository)
    write(
        repository, UNITTEST.source(inside=f"if not __import__('os').path.exists({str(service)!r}): return")
    )
    repository.commit()
    repository.write("notes.txt")


@pytest.mark.slow
def test_a_failure_that_the_machine_caused_earlier_excuses_nothing(repository, judged, tmp_path_factory):
    needing(repository, service := tmp_path_factory.mktemp("machine") / "database")
    assert [*judged(CHECK, afresh=False)[1]] == ["failing_still"]
    service.touch()
    write(repository, UNITTEST.source(inside="return"))
    assert [*judged(CHECK, afresh=False)[1]] == ["failing"]


@pytest.mark.slow
def test_nor_does_an_earlier_runs_pass_blame_the_change(repository, judged, tmp_path_factory):
    needing(repository, service := tmp_path_factory.mktemp("machine") / "database")
    service.touch()
    assert judged(CHECK, afresh=False, run="earlier") == (None, {})
    service.unlink()
    assert [*judged(CHECK, afresh=False)[1]] == ["failing_still"]


@pytest.mark.slow
def test_a_message_and_a_name_that_vary_on_the_base_are_not_the_changes_doing(repository, judged):
    UNITTEST.set_up(repository)
    source = UNITTEST.source(first="import os", inside="raise ValueError('late by ' + os.urandom(8).hex())")
    named = "\nsetattr(Calc, 'test_' + __import__('os').urandom(8).hex(), lambda self: None)\n"
    write(repository, source | {UNITTEST.test_file: UNITTEST.tests()[UNITTEST.test_file] + named})
    repository.commit()
    assert judged(CHECK) == (None, {"failing_still": "tests/test_calc.py::Calc::test_multiplies"})


@pytest.mark.parametrize(
    "said",
    [
        "object()",
        "tempfile.gettempdir() + '/' + os.urandom(4).hex() + '/file'",
        "os.path.abspath('calc.py')",
        "f'127.0.0.1:{os.getpid()}'",
    ],
)
def test_temporary_paths_and_addresses_make_no_other_failure(repository, judged, said):
    UNITTEST.set_up(repository)
    write(repository, UNITTEST.source(first="import os, tempfile", inside=f"raise ValueError({said})"))
    repository.commit()
    assert [*judged(CHECK)[1]] == ["failing_still"]


def test_a_second_failing_subtest_is_another_failure(repository, judged):
    UNITTEST.set_up(repository)
    body = "for n in (1, 2):\n            with self.subTest(n): self.assertEqual(times(n, 2), 4)"
    repository.write(
        UNITTEST.test_file,
        f"{UNITTEST.tests()[UNITTEST.test_file]}\n    def test_each(self):\n        {body}",
    )
    repository.commit()
    write(repository, UNITTEST.source(inside="if (a, b) == (2, 2): return 0"))
    assert [*judged(CHECK)[1]] == ["failing_otherwise"]


def test_an_environment_or_a_cache_that_ignores_itself_is_known_as_one(repository):
    for folder, mark in ((".venv", "pyvenv.cfg"), (".cache", "CACHEDIR.TAG")):
        write(repository, {f"{folder}/.gitignore": "*", f"{folder}/{mark}": "", f"{folder}/lib/a": ""})
    found = ignored.find(repository.root, [], None)
    assert (found.installed, found.older, found.newer) == ([Path(".venv")], [], [])
