import tomllib

import pytest

from support import agents

repository, user = agents.repository, agents.user
LINT_STAGED = {"lint-staged": "npx --no-install lint-staged --no-stash"}
PACKAGE = {"package.json": '{"devDependencies": {"lint-staged": "15"}}'}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, {}),
        ({".pre-commit-config.yaml": ""}, {"pre-commit": "pre-commit run"}),
        (
            {".pre-commit-config.yaml": "", "uv.lock": 'name = "pre-commit"'},
            {"pre-commit": "uv run pre-commit run"},
        ),
        ({".lintstagedrc.json": "{}"}, LINT_STAGED),
        (
            PACKAGE
            | {".husky/pre-commit": '#!/bin/sh\r\n. "$(dirname "$0")/_/husky.sh"\r\n\r\nnpx lint-staged\r\n'},
            LINT_STAGED,
        ),
        (
            PACKAGE | {".husky/pre-commit": "prettier -w .\n"},
            {"husky": "sh -c 'PATH=node_modules/.bin:$PATH sh -e .husky/pre-commit'"},
        ),
    ],
)
@pytest.mark.usefixtures("user")
def test_init_proposes_what_the_commit_hook_runs(shell, repository, files, expected):
    for name, text in files.items():
        repository.write(name, text)
    shell("init", "--no-try", "--agent", "claude")
    assert tomllib.loads((repository.root / "evidence.toml").read_text())["prepare"] == expected
