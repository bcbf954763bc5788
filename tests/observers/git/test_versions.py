"""The replay of reviews, on random synthetic branches in real repositories."""

import random
from contextlib import ExitStack
from itertools import count

import pytest

from evidence_ledger.observers.git import changes
from evidence_ledger.observers.git.versions import GitFiles
from evidence_ledger.projections.gate.facts import Cover
from evidence_ledger.projections.gate.left import add_up
from evidence_ledger.projections.policy.model import Policy
from support.git import repository

__all__ = ["repository"]
FILES = ("a.txt", "src/b c.txt")


class Branch:
    """Every line is unique. So a diff is known by the lines that it adds and deletes, however it was made."""

    def __init__(self, repository, seed):
        self.repository, self.git, self.rng, self.numbers = (
            repository,
            repository.git,
            random.Random(seed),
            count(),
        )
        self.covers, self.reviewed, self.is_honest, self.is_rewritten = [], set(), True, False
        for name in FILES:
            repository.write(name, "".join(f"old {next(self.numbers)}\n" for _ in range(12)))
        repository.commit()
        self.git("switch", "-q", "-c", "work")

    @property
    def base(self):
        return self.git("merge-base", "main", "work")

    def lines(self, base):
        diff = self.git("diff", "-U0", base, "HEAD").splitlines()
        return {line for line in diff if line.startswith(("+", "-")) and not line.startswith(("+++", "---"))}

    def edit(self, kind):
        for name in self.rng.sample(FILES, self.rng.choice((1, 1, 2))):
            lines = (self.repository.root / name).read_text().splitlines(keepends=True)
            at, (gone, new) = self.rng.randrange(len(lines)), self.rng.choice(((0, 1), (1, 0), (1, 1)))
            lines[at : at + gone] = [f"{kind} {next(self.numbers)}\n"] * new
            self.repository.write(name, "".join(lines))
        self.repository.commit()

    def review(self):
        self.edit("reviewed")
        is_whole = self.rng.random() < 0.4
        base = self.base if is_whole else self.git("rev-parse", "HEAD^")
        self.covers.append(
            Cover("run", str(next(self.numbers)), changes.change(self.repository.root, base, commit="HEAD"))
        )
        self.reviewed |= self.lines(base)
        self.is_honest |= is_whole

    def slip(self):
        self.edit("unreviewed")
        self.is_honest = False

    def leave_out(self):
        self.git("checkout", self.base, "--", self.rng.choice(FILES))
        self.repository.commit()
        self.is_honest = False

    def update(self):
        self.git("switch", "-q", "main")
        self.edit("main")
        self.git("switch", "-q", "work")
        self.git("merge", "-q", "--no-edit", "main", check=False)
        if self.git("ls-files", "--unmerged"):
            self.git("checkout", self.rng.choice(("--ours", "--theirs")), "--", ".")
            self.repository.commit()
            self.is_honest = False

    def squash(self):
        """What was reviewed is then in no clone."""
        self.git("reset", "-q", "--soft", self.base)
        self.repository.commit()
        self.git("reflog", "expire", "--expire=now", "--all")
        self.git("prune")
        self.is_rewritten = True

    def is_clear(self):
        change = changes.change(self.repository.root, self.base, commit="HEAD")
        with ExitStack() as stack:
            return add_up(
                change, self.covers, Policy(), GitFiles(self.repository.root, change, None, stack)
            ).is_clear


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(30))
def test_no_unreviewed_line_passes_and_an_honest_branch_does(repository, seed):
    branch = Branch(repository, seed)
    moves = (branch.review, branch.update, branch.slip, branch.leave_out, branch.squash)
    for move in (branch.review, *branch.rng.choices(moves, (4, 3, 1, 1, 1), k=4)):
        move()
        if branch.is_clear():
            assert branch.lines(branch.base) <= branch.reviewed
        else:
            assert not branch.is_honest or branch.is_rewritten
