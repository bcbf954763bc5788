import json
from importlib import metadata
from unittest import mock

import pytest
import yaml

from support import agents

repository, user = agents.repository, agents.user
pytestmark = pytest.mark.usefixtures("user")
INIT = ("init", "--agent", "claude", "--ci", "github", "--approver", "lead")
GATE = ".github/workflows/evidence-gate.yml"
COMMIT = {"vcs": "git", "commit_id": "a" * 40, "requested_revision": "main"}


def faults(shell):
    return " ".join(
        it["message"] for it in shell("doctor", "--json", code=1).json["checks"] if it["state"] == "off"
    )


@pytest.mark.parametrize(
    ("origin", "pin"),
    [
        (
            {"url": "https://example.invalid/el.git", "vcs_info": COMMIT},
            f"git+https://example.invalid/el.git@{'a' * 40}",
        ),
        ({"url": "https://me:secret@example.invalid/el.git", "vcs_info": COMMIT}, ""),
        ({"url": "file:///home/me/el", "vcs_info": COMMIT}, ""),
        ({"url": "file:///home/me/el", "dir_info": {}}, ""),
        (None, ""),
    ],
)
def test_the_pin_is_written_in_where_it_is_known_and_asked_for_where_not(shell, repository, origin, pin):
    installed = mock.Mock(**{"read_text.return_value": origin and json.dumps(origin)})
    with mock.patch.object(metadata, "distribution", return_value=installed):
        assert ("set PACKAGE" in shell(*INIT).out) == (not pin)
    text = (repository.root / GATE).read_text()
    assert yaml.safe_load(text)["jobs"]["evidence-gate"]["steps"][1]["env"] == {"PACKAGE": pin}
    assert "vars." not in text
    repository.commit()
    assert ("set PACKAGE" in faults(shell)) == (not pin)


@pytest.mark.parametrize(("cut", "said"), [(", edited]", "base changes"), (" --github", "lacks --github")])
def test_doctor_finds_a_workflow_that_would_misjudge(shell, repository, cut, said):
    shell(*INIT)
    repository.commit()
    assert said not in faults(shell)
    repository.write(GATE, (repository.root / GATE).read_text().replace(cut, ""))
    (repository.root / ".github/workflows/evidence-rerun.yml").unlink()
    assert said in faults(shell)
    assert "outlive a dismissed approval" in faults(shell)


def test_init_says_to_replace_a_workflow_that_misses_a_change_of_base(shell, repository):
    assert "Delete it" not in shell(*INIT).out
    repository.write(GATE, (repository.root / GATE).read_text().replace(", edited]", "]"))
    assert "Delete it" in shell(*INIT).out


def test_init_says_to_protect_the_workflow_from_the_pull_requests_that_it_judges(shell, repository):
    assert "Require a code owner's review of .github/" in shell(*INIT).out
