"""Where a piece of work began, and what it has changed since."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from ...errors import UsageError
from ...projections.policy.changes import ABSENT, Change, Edit
from . import find_commit, git, hunks, refuse_shallow, repository_root, resolve_commit, substance
from .large import STAND_IN
from .tree import Index

_STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}
_File = tuple[str, str]
"""A line of git's raw diff: the modes, the blobs and the status, and then the path."""
_SECTION = "\ndiff --git "
_DIFF = (
    # No setting of the user's may change what the hunks are.
    *("-c", "diff.suppressBlankEmpty=false", "diff-tree", "-r", "--no-renames", "--ignore-submodules=none"),
    *("--no-ext-diff", "--no-textconv", "--diff-algorithm=myers", "--indent-heuristic", "--no-color"),
)


class Base(NamedTuple):
    commit: str | None
    """None before the first commit."""
    follows: str | None = None
    """The branch that it is on. After a rebase or a merge, the base moves along it."""


def root_for_base(folder: Path) -> Path:
    if root := repository_root(folder):
        return root
    raise UsageError("a base is a git commit, and this folder is not in a git repository")


def find_base(root: Path, named: str | None = None, began: str | None = None) -> Base:
    """Where `HEAD` left the named ref, or else the remote's default branch, or else the commit `began`."""
    if find_commit(root, "HEAD") is None:
        return Base(resolve_commit(root, named) if named else None)
    if named is not None:
        commit = merge_base(root, named)
        ref = git(root, "rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", named)
        is_branch = ref.startswith(("refs/heads/", "refs/remotes/")) and ref != checked_out(root)
        return Base(commit, ref if is_branch else None)
    if (default := _default_branch(root)) and (fork := _fork(root, default, "HEAD")):
        return Base(fork, default)
    return Base((began and find_commit(root, began)) or resolve_commit(root, "HEAD"))


def moved(root: Path, base: Base, head: str = "HEAD") -> str | None:
    """The base as it is now, so that what came from its branch is not taken for this work."""
    if base.follows and base.follows != checked_out(root) and find_commit(root, base.follows):
        return (find_commit(root, head) and _fork(root, base.follows, head)) or base.commit
    return base.commit


def merge_base(root: Path, ref: str, head: str = "HEAD") -> str:
    """The one commit from which the change is all that a merge of `head` into `ref` would bring."""
    _refuse_ambiguous(root, ref)
    ends = resolve_commit(root, ref), resolve_commit(root, head)
    found = git(root, "merge-base", "--all", *ends, searches=True).split()
    if len(found) == 1:
        return found[0]
    if found:  # the change from either would leave out a revert of what only the other has
        raise UsageError(
            f"{ref} and {head} have {len(found)} merge bases. Merge {ref} into this branch first."
        )
    problem = f"{ref} and {head} have no commit in common"
    refuse_shallow(root, problem)
    raise UsageError(problem)


def change(
    root: Path,
    base: str | None,
    ledger: Path | None = None,
    commit: str | None = None,
    *,
    with_substance: bool = False,
) -> Change:
    """From the commit `base` to the files as they are now, or to `commit`."""
    with _trees(root, base, ledger, commit) as (index, old, new):
        return _change(index, base, old, new, with_substance)


def stashed(root: Path, stash: str, ledger: Path | None) -> Change:
    """What an entry of the stash holds. Its first parent is the base, and its third the untracked files."""
    base = resolve_commit(root, f"{stash}^1")
    with Index.of(root) as index:
        old, new = index.tree_of_commit(base, ledger), index.tree_of_commit(stash, ledger)
        if untracked := find_commit(root, f"{stash}^3"):
            index.git("update-index", "-z", "--index-info", stdin=index.git("ls-tree", "-rz", untracked))
            new = index.write_tree()
        return between(index, {base: old}, new)[base]


def with_patch(
    root: Path,
    base: str | None,
    ledger: Path | None,
    commit: str | None = None,
    *,
    with_substance: bool = False,
) -> tuple[Change, str]:
    """The change, and its diff to be read."""
    with _trees(root, base, ledger, commit) as (index, old, new):
        made = _change(index, base, old, new, with_substance)
        return made, patch(index, old, new)


def patch(index: Index, old: str, new: str) -> str:
    """The diff of two trees, to be read. Text that a git attribute passes off as binary is shown last."""
    shown = _sections(index.git(*_DIFF, "-p", old, new))
    if any(map(_is_binary, shown)):
        as_lines = index.git(*_DIFF, "-p", "--text", old, new).replace(STAND_IN, STAND_IN.lstrip("\0"))
        pairs = zip(shown, _sections(as_lines), strict=True)
        shown += [forced for section, forced in pairs if _is_binary(section) and "\0" not in forced]
    return as_text("".join(_SECTION + section for section in shown)[1:] + "\n" * bool(shown))


def between(index: Index, trees: Mapping[str | None, str], new: str) -> dict[str | None, Change]:
    """The change to the tree `new` from each base, given its tree. Git is run thrice for them all."""
    olds = list(trees.values())
    fields = (text.split("\0")[:-1] for text in _diffs(index, olds, new, "-z", "--raw", "--no-abbrev"))
    listed = [list(zip(each[::2], each[1::2], strict=True)) for each in fields]
    shown = [[file for file in files if file[0][-1] == "M"] for files in listed]
    patches = _diffs(index, olds, new, "-p", "-U3", "--diff-filter=M") if any(shown) else []
    sections: dict[_File, str] = {}
    for files, text in zip(shown, patches, strict=False):
        sections.update(zip(files, _sections(text), strict=True))  # both forms have the files in one order
    texts = [file for file, section in sections.items() if _has_text(file[0], section)]
    before = zip(texts, _blobs(index, [what.split()[2] for what, _ in texts]), strict=True)
    edited = {file: hunks.without_line_numbers(sections[file], old) for file, old in before}
    edits = {file: _edit(*file, edited.get(file, "")) for file in set().union(*listed)}

    def made(base: str | None, files: list[_File]) -> Change:
        digest = sha256("".join(edits[file].digest for file in files).encode()).hexdigest()
        found = tuple(edits[file] for file in files)
        return Change(base, new, digest, found, versions=tuple(versions_of(what) for what, _ in files))

    return {base: made(base, files) for base, files in zip(trees, listed, strict=True)}


def versions_of(what: str) -> tuple[str, str]:
    """A file's version before and after, from its line in git's raw diff."""
    old_mode, new_mode, old_blob, new_blob, _ = what.lstrip(":").split()
    old, new = (
        f"{it[0]} {it[1]}" if int(it[0]) else ABSENT for it in ((old_mode, old_blob), (new_mode, new_blob))
    )
    return old, new


def as_data(change: Change) -> dict[str, Any]:
    """Its base and its files, as an event lists them."""
    parts = {"base": change.base, "versions": change.versions}
    return {"edits": to_builtins(change.edits)} | {key: it for key, it in parts.items() if it}


def marked_lines(root: Path, change: Change, edits: Sequence[Edit], ledger: Path | None) -> list[list[str]]:
    """Each file whole, with `+`, `-` or a space before each line. Empty once the files have moved on."""
    if not edits:
        return []
    with _trees(root, change.base, ledger, None) as (index, old, new):
        options = ("-p", f"-U{2**30}", "--ignore-space-at-eol", old, new, "--")
        diffs = [
            index.git(*_DIFF, *options, f":(literal){edit.path}") for edit in edits if new == change.tree
        ]
    bodies = (diff.partition("\n@@ ")[2].split("\n")[1:] for diff in diffs)
    return [[line for line in lines if line.startswith(("+", "-", " "))] for lines in bodies]


def uncommitted(root: Path) -> list[str]:
    """The tracked files that differ from `HEAD`. Line ends may, even in a fresh clone."""
    with Index.of(root) as index:
        index.copy_users()
        options = ("--no-ext-diff", "--no-renames", "--ignore-cr-at-eol", "--numstat", "-z")
        counts = index.git("diff", *options, "HEAD", "--")
    return [as_text(line.split("\t", 2)[2]) for line in counts.split("\0")[:-1]]


def as_text(name: str) -> str:
    """What the system gave as bytes, with those that are not UTF-8 spelled out."""
    return os.fsencode(name).decode(errors="backslashreplace")


@contextmanager
def _trees(
    root: Path, base: str | None, ledger: Path | None, commit: str | None
) -> Iterator[tuple[Index, str, str]]:
    with Index.of(root) as index:
        new = index.tree_of_commit(resolve_commit(root, commit), ledger) if commit else None
        new = new or index.tree_of_files(ledger)
        yield index, index.tree_of_commit(base, ledger), new


def _change(index: Index, base: str | None, old: str, new: str, with_substance: bool) -> Change:
    made = between(index, {base: old}, new)[base]
    if not with_substance:
        return made
    is_retyped = (was and now and was[:2] != now[:2] for was, now in made.versions)  # by its mode
    sections = iter(_sections(index.git(*substance.LARGE, *_DIFF, *substance.DIFF, old, new)))
    files = (
        (edit, None if odd else next(sections)) for edit, odd in zip(made.edits, is_retyped, strict=True)
    )
    return replace(made, substance=substance.read(files))


def _diffs(index: Index, olds: list[str], new: str, *options: str) -> list[str]:
    """One from each tree. Git heads each with the line that asked for it."""
    text = index.git(*_DIFF, "--stdin", *options, stdin="".join(f"{old} {new}\n" for old in olds))
    return [each.removesuffix("\n") for each in re.split(rf"(?<![^\n\0])\w+ {new}(?:\n|\Z)", text)[1:]]


def _sections(diff: str) -> list[str]:
    """One for each file. Git marks each line of content, so none can be taken for a header."""
    return f"\n{diff}".split(_SECTION)[1:]


def _is_binary(section: str) -> bool:
    return "\nBinary files " in section


def _has_text(what: str, section: str) -> bool:
    """Whether it is edited text. A submodule has a hunk too, but no content here."""
    return what.endswith(" M") and "\n@@ " in section and not what.startswith(":160000")


def _blobs(index: Index, ids: list[str]) -> Iterator[str]:
    asked = "".join(f"{each}\n" for each in ids)
    answer = BytesIO(os.fsencode(index.git("cat-file", "--batch=%(objectsize)", stdin=asked)) if ids else b"")
    for _ in ids:
        yield os.fsdecode(answer.read(int(answer.readline())))
        answer.readline()


def _edit(what: str, path: str, text: str) -> Edit:
    """Text counts by its hunks. A new, deleted or binary file counts by its whole content."""
    old_mode, new_mode, old_blob, new_blob, status = what.lstrip(":").split()
    content = text or f"{old_blob} {new_blob}"
    said = "\0".join((path, old_mode, new_mode, "" if old_blob == new_blob else content))
    return Edit(as_text(path), _STATUS.get(status, "modified"), sha256(os.fsencode(said)).hexdigest()[:32])


def _refuse_ambiguous(root: Path, ref: str) -> None:
    """Git prefers a tag named `origin/main` to the remote's branch, and it would bring its own policy."""
    names = [f"refs/{kind}{ref}" for kind in ("", "tags/", "heads/", "remotes/")]
    listed = git(root, "for-each-ref", "--format=%(refname) %(objectname)", *names).splitlines()
    meant = {name: target for name, _, target in (line.rpartition(" ") for line in listed) if name in names}
    if len(set(meant.values())) > 1:
        raise UsageError(f"{ref} could be {' or '.join(meant)}. Give the full name.")


def _fork(root: Path, one: str, other: str) -> str | None:
    return git(root, "merge-base", "--end-of-options", one, other, searches=True) or None


def checked_out(root: Path) -> str:
    return git(root, "symbolic-ref", "--quiet", "HEAD", searches=True)


def _default_branch(root: Path) -> str | None:
    """A clone knows it. A repository that was pushed to its remote does not, and has the usual names."""
    remotes = git(root, "remote").split()
    remote = next((name for name in ("upstream", "origin", *remotes) if name in remotes), None)
    if remote is None:
        return None
    known = git(root, "symbolic-ref", "--quiet", f"refs/remotes/{remote}/HEAD", searches=True)
    usual = (f"refs/remotes/{remote}/{name}" for name in ("main", "master"))
    return next((ref for ref in (known, *usual) if ref and find_commit(root, ref)), None)
