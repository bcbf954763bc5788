"""`--sandbox`, on the real bubblewrap."""

import json
import socket
import sys

import pytest

from support.runners import PYTEST, installed, set_up, standing, validated

LOOKS = """\
import json, os, socket
def reaches(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
seen = {{name: os.path.exists(path) for name, path in {places!r}.items()}}
seen |= {{"network": reaches({port}), "variable": "SERVICE_KEY" in os.environ}}
print(json.dumps(seen))
print(json.dumps({{"tests": [{{"name": "looks", "status": "failed"}}]}}), file=open("report.json", "w"))
"""


@pytest.mark.parametrize("options", [(), ("--sandbox",)], ids=["open", "sandboxed"])
def test_the_sandbox_hides_all_that_the_code_could_otherwise_see(project, options):
    installed("bwrap")
    (home := project.folder / "home").mkdir()
    (home / "signing.key").write_text("synthetic")
    places = {
        "ledger": project.folder / "evidence.db",
        "key": home / "signing.key",
        "suite": project.suite,
        "repository": project.repository.root / ".git",
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        looks = LOOKS.format(
            places={name: str(path) for name, path in places.items()}, port=server.getsockname()[1]
        )
        example = PYTEST.but(
            code={"looks.py": looks},
            command=(sys.executable, "looks.py"),
            report="report.json",
            env={"HOME": str(home), "SERVICE_KEY": "synthetic"},
        )
        set_up(project, example, sealed_with=["--test=looks"])
        found = validated(project, example, *options, preset=False)
    seen = json.loads((project.folder / "log").read_text())
    assert seen == dict.fromkeys([*places, "network", "variable"], not options)
    assert (standing(found), found["sandboxed"]) == (100, bool(options))


def test_a_link_in_the_repository_shows_nothing_more(project):
    installed("bwrap")
    (keys := project.folder / "keys").mkdir()
    (keys / "signing.key").write_text("synthetic")
    ways = [str(keys / "signing.key"), f"{project.repository.root}/.venv/include/signing.key"]
    looks = f"import os\nprint('sees', *map(os.path.exists, {ways!r}))\n"
    example = PYTEST.but(runner="unittest", code={"calc.py": looks, ".gitignore": ".venv"})
    set_up(project, example, sealed_with=["--test=any"])
    (venv := project.repository.root / ".venv/bin").mkdir(parents=True)
    (venv / "python").symlink_to(sys.executable)
    (venv.parent / "include").symlink_to(keys)
    project.repository.write(".venv/lib/python3/site-packages/more.pth", f"{keys}\n")
    validated(project, example, "--sandbox")
    assert "sees False False" in (project.folder / "log").read_text()


@pytest.mark.parametrize(
    ("bwrap", "command", "cause"),
    [
        ("echo 'bwrap: No permissions to create new namespace' >&2; exit 1", "true", "No permissions"),
        (None, "no-such-runner", "no-such-runner is not found"),
    ],
)
def test_a_sandbox_that_cannot_start_is_an_error_and_records_nothing(project, shell, bwrap, command, cause):
    installed("bwrap")
    set_up(project, PYTEST)
    if bwrap:
        (fake := project.folder / "bin/bwrap").parent.mkdir()
        fake.write_text(f"#!/bin/sh\n{bwrap}\n"), fake.chmod(0o755)
        shell.env["PATH"] = f"{fake.parent}:{shell.environment()['PATH']}"
    (reason,) = project.validate("--sandbox", command=[command], code=2)["reasons"]
    assert cause in reason["message"]
    assert project.gate() == ["shadow.no_score"]
