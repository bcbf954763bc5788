"""Moves small files to and from a git remote, each as a commit that no branch holds.

A remote may send anything. So what it sends goes to a scratch folder, and git is stopped once that is full.
"""

import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...errors import Malformed, Unavailable, UsageError
from ...formats.strict_json import MIB
from ..processes import end
from . import NO_HOOKS, environment, git
from .tree import Index

FILE = "evidence"
MAX_LISTING = 256 * MIB
_SIGNATURE = "evidence-ledger <> 0 +0000"  # so that one file always makes one commit
_LOOK_SECONDS = 0.02
_QUIETLY = (
    *("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules"),
    *("--no-prune", "--no-filter", "--refmap=", "--stdin", "--"),
)
_FETCH_SETTINGS = ("fetch.unpackLimit=1", "fetch.negotiationAlgorithm=noop", "fetch.writeCommitGraph=false")
_FETCH = (*(word for setting in _FETCH_SETTINGS for word in ("-c", setting)), "fetch", *_QUIETLY)
_PUSH = ("push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--")


class TooLarge(Malformed):
    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"{what} is larger than the limit of {limit // MIB} MiB")


class Remote:
    def __init__(self, root: Path, name: str, *, pushing: bool = False) -> None:
        self.root, self.name, self._listed = root, name, name
        self._contents: dict[str, bytes] = {}
        if name in (known := git(root, "remote").split()):
            urls = {git(root, "remote", "get-url", *flag, "--", name): flag for flag in (["--push"], [])}
            self._listed = next(iter(urls)) if pushing and len(urls) > 1 else name
        elif ":" not in name and not (root / name).exists():
            raise UsageError(
                f"there is no remote {name!r}. This repository has: {', '.join(known) or 'none'}."
            )

    def refs(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Each name under the prefix, without it, and the object that it points to."""
        with Index.of(self.root) as scratch:
            arguments = ("ls-remote", "--refs", "--", self._listed, f"{prefix}*")
            with self._run(scratch, arguments, MAX_LISTING, "the remote's list of refs").open("rb") as lines:
                for line in lines:
                    commit, _, ref = line.decode(errors="replace").rstrip().partition("\t")
                    if ref.startswith(prefix):
                        yield ref.removeprefix(prefix), commit

    def read(self, commits: Sequence[str], limit: int) -> dict[str, bytes | Malformed]:
        """Each commit's file, or what is wrong with it. They are fetched together, while that is small."""
        with Index.of(self.root) as scratch:
            try:
                self._run(scratch, (*_FETCH, self.name), limit, "it", "\n".join(commits))
            except TooLarge as error:
                if len(commits) == 1:
                    return {commits[0]: error}
            else:
                return {commit: self._file(scratch, commit, limit) for commit in commits}
        return {commit: self.read([commit], limit)[commit] for commit in commits}

    def fetch(self, ref: str) -> None:
        """Brings a ref's commits of code into the repository, and gives them no name."""
        try:
            git(self.root, *NO_HOOKS, "fetch", *_QUIETLY, self.name, stdin=f"{ref}\n")
        except UsageError as error:
            raise Unavailable(f"cannot fetch {ref}: {error}") from None

    def commit(self, content: bytes) -> str:
        """The id of the commit that holds this file, for `push`. None of it is written to the repository."""
        with Index.of(self.root) as scratch:
            commit = _commit(scratch, content)
        self._contents[commit] = content
        return commit

    def push(self, refs: Mapping[str, str]) -> None:
        """Hooks are skipped, since one of them may be what called us."""
        specs = [f"+{commit}:{ref}" for ref, commit in refs.items()]
        with Index.of(self.root) as scratch:
            for commit in self._contents.keys() & refs.values():
                _commit(scratch, self._contents[commit])
            try:
                git(self.root, *_PUSH, self.name, *specs, env=scratch.env)
            except UsageError as error:
                raise Unavailable(f"the remote did not take the evidence: {error}") from None

    def _file(self, scratch: Index, commit: str, limit: int) -> bytes | Malformed:
        place = f"{commit}:{FILE}"
        *_, kind, size = ("", *scratch.git("cat-file", "--batch-check", stdin=f"{place}\n").split())
        if kind != "blob":
            return Malformed("it is not a commit that `push` made")
        if int(size) > limit:
            return TooLarge("it", limit)
        return self._run(scratch, ("cat-file", "blob", place), 3 * limit, "it").read_bytes()

    def _run(self, scratch: Index, arguments: Sequence[str], limit: int, what: str, stdin: str = "") -> Path:
        """Returns the file that holds git's output."""
        given, out, err = (scratch.folder / name for name in ("in", "out", "err"))
        given.write_bytes(stdin.encode())
        command = ["git", "-C", str(self.root), *NO_HOOKS, *arguments]
        with given.open("rb") as source, out.open("wb") as output, err.open("wb") as errors:
            # It stays in our session, where ssh can ask for a passphrase.
            run = subprocess.Popen(
                command, stdin=source, stdout=output, stderr=errors, env=environment(scratch.env)
            )
        try:
            while run.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    run.wait(_LOOK_SECONDS)
                if _size(scratch.folder) > limit:
                    raise TooLarge(what, limit)
        finally:
            if run.returncode is None:
                end(run, f"GIT_INDEX_FILE={scratch.env['GIT_INDEX_FILE']}")
        if run.returncode:
            raise Unavailable(
                f"cannot read the remote: {err.read_bytes().decode(errors='replace').strip()[-500:]}"
            )
        return out


def _commit(scratch: Index, content: bytes) -> str:
    blob = scratch.git("hash-object", "-w", "--no-filters", "--stdin", stdin=os.fsdecode(content))
    tree = scratch.git("mktree", stdin=f"100644 blob {blob}\t{FILE}\n")
    text = f"tree {tree}\nauthor {_SIGNATURE}\ncommitter {_SIGNATURE}\n\nEvidence\n"
    return scratch.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=text)


def _size(folder: Path) -> int:
    total = 0
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):  # git renames a pack when it is whole
                total += os.path.getsize(os.path.join(place, name))
    return total
