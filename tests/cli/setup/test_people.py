import os
import subprocess
import time
import tomllib

import pytest

from support import agents
from support.policy import public, ssh_key
from support.security_key import SecurityKey

repository, user = agents.repository, agents.user
pytestmark = pytest.mark.usefixtures("user")
INIT = ("init", "--agent", "claude", "--ci", "github")


def trust(repository):
    return tomllib.loads((repository.root / "evidence.toml").read_text())["trust"]


def signs(shell, state):
    found = shell("doctor", "--json", code=None).json["checks"]
    return " ".join(sign["message"] for sign in found if sign["state"] == state)


@pytest.fixture
def locked(user):
    (user / ".ssh").mkdir()
    (user / ".ssh/config").write_text("Host *\n")
    return ssh_key(user / ".ssh/approvals", "-t", "ed25519", "-a", "1", "-N", "open sesame")


def test_a_workflow_needs_an_approver_and_init_adds_one_to_its_policy(shell, repository, locked):
    ssh_key(locked.with_name("a_bare_key"))
    said = shell(*INIT).out
    assert f"init --approver WHO`, with a login on GitHub or {locked}." in said
    assert "a_bare_key" not in said
    repository.commit()
    assert "names nobody" in signs(shell, "off")

    assert "name one more" in shell(*INIT, "--approver", "@lead").out
    for _ in range(2):
        assert "--approver" not in shell(*INIT, "--approver", "lead", "--approver", f"{locked}.pub").out
    assert trust(repository)["github"] == ["lead"]
    (line,) = trust(repository)["people"].values()
    assert public(locked).startswith(line)
    repository.commit()
    assert "names nobody" not in signs(shell, "off")


def test_a_security_key_is_listed_by_its_public_half(shell, repository, user):
    lines = [SecurityKey().line, SecurityKey().line]
    for line in lines:
        (user / "token.pub").write_text(f"{line} at my desk\r\n")
        shell(*INIT, "--approver", user / "token.pub")
    assert list(trust(repository)["people"].values()) == lines
    assert list(trust(repository)["people"]) == ["at-my-desk", "at-my-desk (2)"]  # it may be a colleague's


def test_a_key_that_an_agent_could_use_is_never_listed(shell, repository, user, locked):
    bare, alone = ssh_key(user / "bare"), user / "alone.pub"
    alone.write_text(f"sk-{public(bare)}")
    locked.with_suffix(".pub").write_text(public(bare))
    old = ssh_key(user / "old", "-t", "ecdsa", "-m", "PEM")
    for who, said in {
        bare: "no passphrase",
        f"{bare}.pub": "no passphrase",
        alone: "no private half",
        f"{locked}.pub": "no private half",
        old: "ssh-keygen -p",
        "WHO": "real login",
        "org/team": "neither",
        "dependabot[bot]": "neither",
    }.items():
        assert said in shell(*INIT, "--approver", who, code=2).err
    assert not repository.git("status", "--porcelain")


def test_a_key_is_exposed_by_ssh_agent_or_by_losing_its_passphrase(
    shell, repository, user, locked, monkeypatch
):
    shell(*INIT, "--approver", locked)
    repository.commit()
    assert "An agent could" not in signs(shell, "off")
    original = locked.read_bytes()
    subprocess.run(["ssh-keygen", "-q", "-p", "-P", "open sesame", "-N", "", "-f", locked], check=True)
    assert "no passphrase" in signs(shell, "off")

    monkeypatch.chdir(repository.root)  # a socket's path has to be short
    monkeypatch.setenv("SSH_AUTH_SOCK", ".git/agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", ".git/agent"], stdout=subprocess.DEVNULL) as agent:
        try:
            while not os.path.exists(".git/agent") and agent.poll() is None:
                time.sleep(0.01)
            subprocess.run(["ssh-add", "-q", locked], check=True)
            locked.write_bytes(original)
            assert "ssh-agent holds" in signs(shell, "off")
            assert "ssh-agent holds" in shell(*INIT, "--approver", locked, code=2).err
        finally:
            agent.terminate()


def test_a_new_teammate_is_told_each_step_and_their_key_has_their_name(shell, repository, user):
    shell(*INIT, "--approver", "lead")
    repository.commit()
    assert "lists your key" in signs(shell, "ok")
    assert not trust(repository)["signers"][0].startswith("developer+")

    shell.env["XDG_CONFIG_HOME"] = str(user / "newcomer")
    repository.git("config", "user.name", "The newcomer")
    assert "no signing key" in signs(shell, "warning")
    shell("init", "--agent", "claude")
    assert '", "The-newcomer+' in signs(shell, "warning").partition("does not list your key")[2]


@pytest.mark.parametrize("policy", [None, "", "[trust]\nsigners = []\n\n[gate]\nexempt = []\n"])
def test_a_bot_that_is_set_up_gets_the_lock_files_and_no_manifest_once(shell, repository, policy):
    if policy is not None:
        repository.write("evidence.toml", policy)
    for name in (".github/dependabot.yml", "uv.lock", "web/yarn.lock", "pyproject.toml"):
        repository.write(name)
    assert "dependabot[bot] needs no review" in shell(*INIT, "--no-try").out
    assert trust(repository)["bots"] == {"dependabot[bot]": ["uv.lock", "web/yarn.lock"]}
    repository.write("evidence.toml", "")
    assert "dependabot" not in shell(*INIT, "--no-try").out
