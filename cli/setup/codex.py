"""The folders that Codex's sandbox opens. A project's list of them replaces the user's."""

import os
from pathlib import Path

from ...observers.home import STATE
from .settings import Settings, read_settings

FILE = ".codex/config.toml"
KEYS = ("sandbox_workspace_write", "writable_roots")


def would_hide(project: Settings) -> bool:
    """Whether to begin a list in the project's settings would take away folders of this user's."""
    return _roots(project) is None and bool(_users())


def problem(root: Path) -> str | None:
    project, users = _roots(read_settings(root, FILE)), _users()
    if project is None:
        step = f'Add "{STATE}" to writable_roots under [{KEYS[0]}] in {_home() / "config.toml"}.'
        return None if _has(users, STATE) else f"Codex's sandbox cannot write the ledger. {step}"
    if hidden := [folder for folder in users if not _has(project, folder)]:
        step = f'Take the list out of {FILE}, and add "{STATE}" to your own.'
        return (
            f"Codex takes this project's writable_roots for yours, which closes {', '.join(hidden)}. {step}"
        )
    return None


def _home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def _users() -> list[str]:
    return _roots(read_settings(_home(), str(_home() / "config.toml"))) or []


def _roots(settings: Settings) -> list[str] | None:
    sandbox = settings.get(KEYS[0])
    roots = sandbox.get(KEYS[1]) if isinstance(sandbox, dict) else None
    return list(map(str, roots)) if isinstance(roots, list) else None


def _has(roots: list[str], folder: str) -> bool:
    return any(Path(os.path.expanduser(folder)).is_relative_to(os.path.expanduser(root)) for root in roots)
