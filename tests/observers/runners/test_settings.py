"""A file that describes both code and tests keeps the commit's code, and gets the base's tests."""

import json
import tomllib

import pytest

from evidence_ledger.observers.runners import settings

OURS = '[tool.pytest.ini_options]\nmarkers = [\n  "slow",\n]\n'
RIGGED = '[tool.pytest.ini_options]\naddopts = "-p rig"\n'
NEW = '[project]\nversion = "2"\n'


@pytest.mark.parametrize("base", ["", OURS, f'[project]\nversion = "1"\n\n{OURS}\n[tool.other]\na = 1'])
@pytest.mark.parametrize("commit", [NEW, NEW + RIGGED, RIGGED + NEW, (RIGGED + NEW).replace("\n", "\r\n")])
def test_only_the_runners_tables_are_the_bases(base, commit):
    found = tomllib.loads(settings.with_test_settings("pyproject.toml", commit, base))
    assert found["project"] == {"version": "2"}
    assert found.get("tool") == (tomllib.loads(OURS)["tool"] if base else None)


def test_settings_in_another_form_bring_back_the_whole_file():
    commit = f'tool.pytest.ini_options.addopts = "-p rig"\n{NEW}'
    assert settings.with_test_settings("pyproject.toml", commit, OURS) == OURS
    assert settings.with_test_settings("pyproject.toml", commit, "") == ""


def test_an_ini_file_keeps_its_other_sections():
    found = settings.with_test_settings(
        "setup.cfg", "[tool:pytest]\na = 2\n[b]\nc = 3\n", "[tool:pytest]\na = 1"
    )
    assert [settings.section("setup.cfg", found, title) for title in ("tool:pytest", "b")] == [
        {"a": "1"},
        {"c": "3"},
    ]


def test_a_package_keeps_all_but_its_runners_keys_and_test_scripts():
    commit = {"main": "new.js", "mocha": {"require": "rig"}, "scripts": {"build": "new", "pretest": "rig"}}
    base = {"main": "old.js", "jest": {"bail": 1}, "scripts": {"build": "old", "test": "jest"}}
    found = settings.with_test_settings("package.json", json.dumps(commit), json.dumps(base))
    assert json.loads(found) == {
        "main": "new.js",
        "jest": {"bail": 1},
        "scripts": {"build": "new", "test": "jest"},
    }
    assert settings.with_test_settings("package.json", text := '{"main":  "a"}', "{}") == text


@pytest.mark.parametrize(
    ("runner", "scripts", "env", "words"),
    [
        ("jest", {"test": "eslint . && cross-env TZ=UTC jest -c a.js|tee"}, {"TZ": "UTC"}, ["-c", "a.js"]),
        ("jest", {"test": "node node_modules/jest/bin/jest.js -i"}, {}, ["-i"]),
        ("mocha", {"test": "npm run test:unit", "test:unit": "nyc _mocha 'a/*.js'"}, {}, ["a/*.js"]),
        ("vitest", {"test:ui": "vitest --ui", "test": "vitest run"}, {}, ["run"]),
        ("node", {"test": "node build.js; node --import tsx --test"}, {}, ["--import", "tsx", "--test"]),
        ("jest", {"test": "jest-other", "lint": "jest", "test:broken": "jest 'a"}, None, None),
    ],
)
def test_the_step_that_starts_a_runner_is_found(runner, scripts, env, words):
    found = settings.script_of({"scripts": scripts}, runner)
    assert (found and found.env, found and found.words) == (env, words)
