"""`init --remove`: takes out what `init` wrote, and leaves what people put beside it.

What `init` writes is found by running it in an empty folder, so the two cannot drift apart.
"""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence
from pathlib import Path
from typing import Any

from ...errors import cannot
from ...observers import home
from ...projections.policy.model import FILE
from .. import terminal
from ..ledgers import ledger_location, without_password
from . import workflows
from .settings import Changes, Settings, read_settings, read_text, shipped
from .tools import TOOLS, Tool, commands


def remove(checkout: home.Checkout) -> None:
    root, changes = checkout.root, Changes(checkout.root)
    # People go on to edit these, so they are moved, and not deleted.
    whole = [*workflows.FILES, *(tool.evaluator for tool in TOOLS.values() if tool.evaluator)]
    if (read_text(root, FILE) or "").startswith(shipped("evidence.toml").splitlines()[0]):
        whole.append(FILE)
    whole = [
        name for name in whole if (root / name).is_file() and (root / name).resolve().is_relative_to(root)
    ]
    checks = read_settings(root, FILE).get("checks")
    for tool in TOOLS.values():
        _take_out(changes, tool, list(checks) if isinstance(checks, Mapping) else [], whole)

    kept = Path(tempfile.mkdtemp(prefix="removed-", dir=checkout.make_home())) if whole else None
    edited = changes.write()
    for name in whole:
        with cannot(f"move {name}"):
            shutil.move(root / name, Path(str(kept), name.replace("/", "-").lstrip(".")))
    for name in (*whole, *edited):
        _prune(root, root / name)
        terminal.labelled("edited" if (root / name).exists() else "removed", name, "good", width=9)
    if not (whole or edited):
        terminal.say("Nothing that init writes is here.")
        return
    if (root / FILE).exists():
        terminal.labelled("kept", f"{FILE}, which init did not write", width=9)
    if kept:
        terminal.labelled("kept", f"copies of the files that you may have edited, in {kept}", width=9)
    terminal.labelled("kept", f"the ledger, {without_password(ledger_location(root))}", width=9)
    terminal.labelled("kept", f"your key, {home.signing_key()}, and the lines of .gitignore", width=9)
    required = " On GitHub, first stop requiring the check evidence-gate." if workflows.GATE in whole else ""
    terminal.say(f"Commit this to take the guard off for everyone.{required}")


def _take_out(changes: Changes, tool: Tool, checks: list[str], whole: list[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="evidence-ledger-") as folder:
        fresh = Changes(Path(folder).resolve())
        tool.install(fresh, checks)
        for name in dict.fromkeys((*fresh.write(), *tool.hook_files)):
            if name in whole or not (changes.root / name).exists():
                continue
            if name.endswith(".md"):
                changes.drop_section(name)
                continue
            ours = read_settings(fresh.root, name)
            with changes.settings(name) as settings:
                _subtract(settings, {"hooks": {}, **ours})
                # A plain value, such as a format's version, is needed for as long as anything else is there.
                if all(not _is_nested(value) and ours.get(key) == value for key, value in settings.items()):
                    settings.clear()


def _subtract(settings: Settings, ours: Mapping[str, Any]) -> None:
    """Takes our items out of their lists, and then whatever that has emptied."""
    for key in [key for key in ours if settings.get(key)]:
        theirs = settings[key]
        if key == "hooks":
            _drop_hooks(theirs)
        elif isinstance(theirs, MutableMapping) and isinstance(ours[key], Mapping):
            _subtract(theirs, ours[key])
        elif isinstance(theirs, MutableSequence) and isinstance(ours[key], list):
            for at in [at for at, item in enumerate(theirs) if item in ours[key]][::-1]:
                del theirs[at]
        if not theirs:
            del settings[key]


def _drop_hooks(hooks: Any) -> bool:
    """Ours are known by their command, whatever was added to it. Returns whether nothing else was there."""
    held = [holder for holder, _ in commands(hooks)]
    if not held or any(holder is hooks for holder in held):
        return bool(held)
    for place in [place for place in _places(hooks) if _drop_hooks(hooks[place])][::-1]:
        del hooks[place]
    return not any(_is_nested(hooks[place]) for place in _places(hooks))


def _places(nested: Any) -> Iterator[str | int]:
    yield from nested if isinstance(nested, Mapping) else range(len(nested))


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping | list)


def _prune(root: Path, path: Path) -> None:
    """A file that held nothing but our part goes, and so do the folders that held nothing but it."""
    if path.exists() and path.read_bytes().strip() in (b"", b"{}"):
        path.unlink()
    for folder in path.parents:
        if folder == root or not folder.is_dir() or folder.is_symlink() or any(folder.iterdir()):
            return
        folder.rmdir()
