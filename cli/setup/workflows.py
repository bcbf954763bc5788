"""The workflows for GitHub Actions: the gate, and the pair that runs it again."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from ...projections.policy.model import Policy
from .settings import Changes, read_text, shipped

FILES = tuple(f".github/workflows/evidence-{name}.yml" for name in ("gate", "review", "rerun"))
GATE = FILES[0]
ONCE_MERGED = (
    "Once these files are on the default branch, make the check evidence-gate a required one on GitHub.",
    "Require a code owner's review of .github/, or a pull request can edit the workflow that judges it.",
    "Before each `git push`, run `evidence-ledger push`, which publishes the evidence for CI.",
)
_NO_PIN = 'PACKAGE: ""'
_PIN_IT = f"In {GATE}, set PACKAGE to a pip requirement that pins evidence-ledger, such as git+URL@COMMIT."
_ANEW = "Delete it, and run `evidence-ledger init --ci github`."
_IS_OLD = f"{GATE} does not run when a pull request's base changes, so an old pass would stand. {_ANEW}"


def install(changes: Changes) -> None:
    for name in FILES:
        text = shipped(name.rpartition("/")[2])
        changes.create(name, text.replace(_NO_PIN, f"PACKAGE: {json.dumps(_pin())}"))


def steps(root: Path) -> Iterator[str]:
    if _is_old(text := _gate(root) or ""):
        yield _IS_OLD
    if _NO_PIN in text:
        yield _PIN_IT
    yield f"In {GATE}, put the commands that install what your checks need under SETUP."


def problems(root: Path, policy: Policy) -> Iterator[str]:
    """What would fail every pull request, or leave a verdict standing that no longer holds."""
    if (text := _gate(root)) is None:
        return
    if _NO_PIN in text:
        yield f"The workflow cannot install the gate. {_PIN_IT}"
    if _is_old(text):
        yield _IS_OLD
    elif (policy.trust.github or policy.trust.bots) and "--github" not in text:
        yield f"{GATE} lacks --github, so no approval on GitHub counts, and no bot. {_ANEW}"
    if policy.trust.github and (missing := [name for name in FILES if not (root / name).exists()]):
        step = "Run `evidence-ledger init --ci github`."
        yield f"Without {missing[0]}, a pass would outlive a dismissed approval. {step}"


def _gate(root: Path) -> str | None:
    """The workflow, without its comments."""
    return (text := read_text(root, GATE)) and re.sub(r"(?m)(^|\s)#.*", "", text)


def _is_old(text: str) -> bool:
    return "pull_request" in text and "edited" not in text


def _pin() -> str:
    """The commit that this copy was installed from (PEP 610), if CI can fetch it. It is never guessed."""
    origin = json.loads(metadata.distribution("evidence-ledger").read_text("direct_url.json") or "{}")
    source, address = origin.get("vcs_info"), urlsplit(origin.get("url", ""))
    if not source or address.scheme != "https" or "@" in address.netloc:
        return ""
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{source['vcs']}+{origin['url']}@{source['commit_id']}{folder}"
