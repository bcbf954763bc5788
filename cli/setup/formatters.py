"""Finds what rewrites files when they are committed, for the policy's `[prepare]`."""

import re
from collections.abc import Collection
from pathlib import Path

from ...formats import files

_PRE_COMMIT = ".pre-commit-config.yaml"
_HUSKY = ".husky/pre-commit"
_LINT_STAGED = re.compile(r"\.lintstagedrc(?:\.\w+)?|lint-staged\.config\.\w+")
PYTHON_TOOLS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"}
_ONLY_LINT_STAGED = re.compile(r"\s*(?:#.*|\. .*husky\.sh\"?|(?:[\w-]+ )*lint-staged(?: --?[\w-]+)*)?\s*")


def detect(root: Path, paths: Collection[str]) -> dict[str, str]:
    """Each command by its name. `paths` are the repository's files."""

    def text(path: str) -> str:
        return files.read_bytes(root / path).decode(errors="replace") if (root / path).is_file() else ""

    found = {}
    if _PRE_COMMIT in paths:
        tool = (it for lock, it in PYTHON_TOOLS.items() if 'name = "pre-commit"' in text(lock))
        found["pre-commit"] = "".join(f"{it} run " for it in [*tool][:1]) + "pre-commit run"
    hook = text(_HUSKY)
    if not all(map(_ONLY_LINT_STAGED.fullmatch, hook.splitlines())):
        found["husky"] = f"sh -c 'PATH=node_modules/.bin:$PATH sh -e {_HUSKY}'"  # as husky runs it
    elif '"lint-staged"' in text("package.json") or any(map(_LINT_STAGED.fullmatch, paths)):
        found["lint-staged"] = "npx --no-install lint-staged --no-stash"
    return found
