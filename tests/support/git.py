"""Real git repositories, apart from the settings of whoever runs the tests."""

import os
import subprocess

import pytest

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.invalid" for role in ("AUTHOR", "COMMITTER")},
}


class Repository:
    def __init__(self, root):
        self.root, self.env = root, {}

    @classmethod
    def init(cls, root, *options):
        root.mkdir(parents=True, exist_ok=True)
        repository = cls(root)
        repository.git("init", "-q", "--template=", "-b", "main", *options)
        return repository

    def git(self, *arguments, check=True):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, arguments)]
        env = {**os.environ, **_ENVIRONMENT, **self.env}
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout.strip()

    def write(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def commit(self):
        """Commits every file, and returns the commit's tree."""
        self.git("add", "--all")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD^{tree}")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """One commit of `app.py`, in the folder where the `shell` fixture runs its commands."""
    for name, value in _ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    made = Repository.init(tmp_path)
    made.write("app.py", "answer = 41\n")
    made.git("add", "app.py")
    made.git("commit", "-q", "-m", "Start")
    return made
