"""One week of a synthetic team, from `init` to `coverage`.

There is a bare remote, a clone and a home folder for each person, and a mock of GitHub that runs the shipped
workflows' own steps in fresh clones. GitHub itself is never asked. The agents and evaluators are scripts.
"""

import os
import re
import shlex
from collections import Counter
from itertools import count

import pytest

from support.actions import Actions
from support.agents import Agent, review
from support.git import Repository, repository
from support.github import identity
from support.shell import BIN, Shell
from support.team import need

__all__ = ["repository"]

BOT, LOCK, GATE = "dependabot[bot]", "web/package-lock.json", ".github/workflows/evidence-gate.yml"
LOGS = "    log(user)\n" * 3
TWIN = f"def {{}}(user):\n{LOGS}    found = user.rows\n{LOGS}    return found\n"
PROJECT = {
    "shop.py": "def total(prices):\n    return sum(prices)\n",
    "rates.py": "".join(f"RATE_{number} = {number}\n" for number in range(30)),
    "rows.py": f"{TWIN.format('own_rows')}\n\n{TWIN.format('all_rows')}",
    "tests/test_shop.py": "import unittest\n\nimport shop\n\n\nclass Total(unittest.TestCase):\n"
    "    def test_sum(self):\n        self.assertEqual(shop.total([1, 2]), 3)\n",
    "README.md": "# Shop\n",
    LOCK: '{"left-pad": "1.0"}\n',
    ".github/dependabot.yml": "version: 2\n",
    ".husky/pre-commit": "#!/bin/sh\nsed -i 's/ *$//' *.py\ngit add --update\n",
}
_SESSIONS = count()


class Person(Repository):
    """A clone, with its owner's own home folder, ledger and key."""

    def __init__(self, hub, login, origin=None):
        folder = hub.remote.root.parent
        super().__init__(folder / login)
        self.hub, self.login, self.origin, self.env = hub, login, origin, identity(login)
        self.shell = Shell(self.root)
        self.shell.env = {"HOME": str(folder / f"{login}-home"), **self.env}
        Repository(folder).git("clone", "-q", "--template=", (origin or hub.remote).root, login)
        self.git("config", "user.email", self.env["GIT_AUTHOR_EMAIL"])
        self.git("config", "core.hooksPath", ".husky")

    def __call__(self, line, code=0):
        return self.shell(*shlex.split(line), code=code, cwd=self.root)

    def branch(self, name, start="origin/main"):
        self.git("fetch", "-q")
        self.git("switch", "-q", "-C", name, "--no-track", start)

    def replace(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def edit(self, edits):
        """Each is a file's new text, or a pair of what to replace in it."""
        for name, edit in edits.items():
            self.write(name, edit) if isinstance(edit, str) else self.replace(name, *edit)

    def by_hand(self, edits):
        self.edit(edits)
        self.commit()

    def asks_agent(self, edits, reply=None):
        """Returns the evaluator's brief. With a `reply`, the run is left open and nothing is committed."""
        self.agent = agent = Agent(self.shell, self.root, f"session-{next(_SESSIONS)}")
        agent.prompt("Make the change")
        self.edit(edits)
        agent.runs("loop check")
        brief = agent.starts(evaluator := f"{agent.session}-evaluator")
        assert agent.stops(reply or review(), evaluator) is None
        if not reply:
            agent.runs("loop route complete --acceptance 'It does what was asked'")
            assert agent.stop() is None
            self.commit()
        return brief

    def publish(self, evidence=True):
        if evidence:
            self("push")
        self.git("push", "-q", "-f", "origin", "HEAD")

    def opens(self, base="main", evidence=True):
        self.publish(evidence)
        return self.hub.open(self.git("branch", "--show-current"), self.login, base, self.origin)

    def proposes(self, branch, edits):
        self.branch(branch)
        self.asks_agent(edits)
        return self.opens()

    def proposes_by_hand(self, branch, edits):
        self.branch(branch)
        self.by_hand(edits)
        return self.opens(evidence=False)

    def takes_the_named_step(self, why):
        """Has the agent review what is left, with the very command that the gate's message gave."""
        self.agent = agent = Agent(self.shell, self.root, f"session-{next(_SESSIONS)}")
        agent.prompt("Have what is left reviewed")
        agent.runs(re.search(r"evidence-ledger (loop start OBJECTIVE --base \w+)", why)[1])
        agent.prove()
        assert agent.stop() is None
        self.publish()
        self.hub.runs[-1].code = None  # "Re-run jobs", since no commit came with the evidence

    def faults(self):
        signs = self("doctor --json", code=None).json["checks"]
        return " ".join(sign["message"] for sign in signs if sign["state"] != "ok")


def passes(pull):
    run = pull.hub.check(pull)
    assert run.code == 0, run.summary
    return run.summary


def fails(pull, *said, code=1):
    """Returns why."""
    run = pull.hub.check(pull)
    assert (run.code, run.summary.splitlines()[0]) == (code, "## Evidence gate: FAIL"), run.summary
    why = re.sub(r"\\(.)|&#8288;", r"\1", run.summary.split("\n\n")[2])
    assert all(words in why for words in said), run.summary
    assert "Not shown" not in run.summary
    return why


def lands(pull, method="squash"):
    passes(pull)
    pull.merge(method)


def sets_up(hub):
    lead = Person(hub, "lead")
    lead.git("symbolic-ref", "HEAD", "refs/heads/main")
    lead.edit(PROJECT)
    (lead.root / ".husky/pre-commit").chmod(0o755)
    lead.commit()
    said = lead("init --agent claude --ci github").out
    assert "init --approver WHO" in said
    lead.commit()
    assert "names nobody" in lead.faults()
    lead("init --agent claude --approver lead --approver deputy --no-try")
    assert "Your edit to evidence.toml does" in lead.faults()
    assert "set PACKAGE" in said
    lead.by_hand({GATE: ('PACKAGE: ""', 'PACKAGE: "./the-copy-under-test"')})
    lead.publish(evidence=False)
    lands(lead.proposes("first", {"shop.py": ("def total", '"""A shop."""\n\n\ndef total')}))
    assert not lead.faults()
    return lead


def a_teammate_joins(hub):
    new = Person(hub, "newcomer")
    assert "no signing key" in new.faults()
    new("init --agent claude --no-try")
    work = new.proposes("tax", {"tax.py": "TAX = 20\n"})
    fails(work, "gate.unlisted_signer")

    line = re.search(r"signers = \[.*?\"\]", new.faults())[0]
    assert '"newcomer@' in line
    listed = re.search(r"signers = .*", (new.root / "evidence.toml").read_text())[0]
    joining = new.proposes_by_hand("join", {"evidence.toml": (listed, line)})
    fails(joining, "evidence.toml", "lead", "on GitHub")
    joining.review("lead")
    lands(joining)
    lands(work)
    return new


def a_branch_goes_on_after_its_review(lead, new):
    lead.branch("readme")
    lead.asks_agent({"discount.py": "DISCOUNT = 5\n"})
    lead.by_hand({"README.md": ("# Shop\n", "# Shop\nIt gives discounts.\n")})
    why = fails(pull := lead.opens(), "README.md")
    assert "discount.py" not in why
    lead.takes_the_named_step(why)
    lands(pull, "merge")

    pull = new.proposes("prompts", {"basket.py": "FIRST_PROMPT = 1\n"})
    brief = new.asks_agent({"wishes.py": "SECOND_PROMPT = 2\n"})
    assert ("SECOND_PROMPT" in brief, "FIRST_PROMPT" in brief) == (True, False)
    new.publish()
    lands(pull, "rebase")

    pull = new.proposes("formatted", {"basket.py": ("= 1\n", "= 1   \nUNTIDY = 2   \n")})
    assert "   " not in new.git("show", "HEAD:basket.py")
    lands(pull)


def main_moves_under_a_branch(lead, new):
    near = lead.proposes("near", {"rates.py": ("RATE_10 = 10", "RATE_10 = 100")})
    clash = lead.proposes("clash", {"rates.py": ("RATE_12 = 12", "RATE_12 = 121"), "fees.py": "FEE = 1\n"})
    lands(new.proposes("ahead", {"rates.py": ("RATE_12 = 12", "RATE_12 = 120")}))
    near.update_branch("lead")
    lands(near)

    lead.git("fetch", "-q")
    lead.git("merge", "-q", "origin/main", check=False)
    lead.git("checkout", "--theirs", "rates.py")
    lead.by_hand({"rates.py": ("RATE_12 = 120", "RATE_12 = 241")})
    lead.publish()
    assert "fees.py" not in fails(clash, "rates.py", "deputy")
    clash.review("deputy")
    lands(clash)


def branches_are_stacked(lead):
    lower = lead.proposes("lower", {"stock.py": "STOCK = 1\n"})
    lead.branch("upper", "lower")
    lead.asks_agent({"orders.py": "ORDERS = 2\n"})
    passes(upper := lead.opens("lower"))
    lands(lower)
    upper.retarget("main")
    lands(upper)

    lead.proposes_by_hand("unreviewed", {"hidden.py": "NEVER_REVIEWED = 1\n"})
    lead.branch("on-top", "unreviewed")
    agent = Agent(lead.shell, lead.root, "stacked")
    agent.prompt()
    agent.runs("loop start 'Add returns' --base origin/unreviewed")
    lead.edit({"returns.py": "RETURNS = 3\n"})
    agent.prove()
    lead.commit()
    passes(on_top := lead.opens("unreviewed"))
    on_top.review("deputy")  # who is shown only what lies on top
    on_top.retarget("main")
    assert "returns.py" not in fails(on_top, "hidden.py", "before a change of base")


def reviews_cover_no_other_code(lead):
    pull = lead.proposes("left-out", {"export.py": "EXPORT = True\n", "guard.py": "CHECKED = True\n"})
    lead.git("rm", "-q", "guard.py")
    lead.git("commit", "-q", "--amend", "--no-edit")
    lead.publish(evidence=False)
    fails(pull, "guard.py (reviewed, and left out)")

    hunk, was = "    found = user.everything\n", "    found = user.rows\n"
    pull = lead.proposes("twin", {"rows.py": (was, hunk)})
    first, _, second = PROJECT["rows.py"].rpartition(was)
    for text in (first + hunk + second, PROJECT["rows.py"].replace(was, f"    if user:\n    {hunk}", 1)):
        lead.by_hand({"rows.py": text})
        lead.publish(evidence=False)
        fails(pull, "rows.py")


def a_bot_bumps_a_lock_file(hub, new):
    hub.commit_as(BOT, "bump", {LOCK: '{"left-pad": "1.1"}\n'})
    hub.commit_as(BOT, "bump", {LOCK: '{"left-pad": "1.2"}\n'})
    lands(hub.open("bump", BOT))

    hub.commit_as(BOT, "overreach", {LOCK: '{"left-pad": "1.3"}\n', "rates.py": "RATE = 0\n"})
    fails(hub.open("overreach", BOT), "gate.bot_ignored", "rates.py")

    hub.commit_as(BOT, "posing", {LOCK: '{"left-pad": "1.3"}\n'})
    posing = hub.open("posing", BOT)
    new.branch("posing", "origin/posing")
    new.env = identity(BOT, "web-flow")
    new.by_hand({LOCK: '{"left-pad": "6.6"}\n'})
    new.env = identity(new.login)
    new.publish(evidence=False)
    fails(posing, LOCK, "did not verify")


def people_change_code_themselves(hub, lead):
    pull = lead.proposes_by_hand("own", {"rates.py": ("RATE_20 = 20", "RATE_20 = 200")})
    fails(pull, "rates.py", "deputy")
    pull.review("lead")
    pull.review("newcomer")
    fails(pull, "they opened it", "does not list them")
    pull.review("deputy")
    passes(pull)
    pull.dismiss()
    fails(pull, "dismissed")
    pull.review("deputy")
    lead.by_hand({"later.py": "AFTER_THE_APPROVAL = 1\n"})
    lead.publish(evidence=False)
    assert "rates.py" not in fails(pull, "later.py")
    pull.review("deputy")
    hub.faults["reviews"] = (503, {"message": "Service Unavailable"})
    fails(pull, "503", code=4)
    hub.faults.clear()
    pull.review("deputy")
    lands(pull)


def a_fork_goes_through_the_merge_queue(hub, new):
    Repository(hub.remote.root.parent).git("clone", "-q", "--bare", hub.remote.root, "fork.git")
    visitor = Person(hub, "visitor", Repository(hub.remote.root.with_name("fork.git")))
    forked = visitor.proposes_by_hand("gift", {"gift.py": "GIFT = 1\n"})
    fails(forked, "gift.py", "on GitHub")
    forked.review("lead")
    passes(forked)

    first = forked.enqueue()
    second = (behind := new.proposes("behind", {"wrap.py": "WRAP = 1\n"})).enqueue(
        first["merge_group"]["head_sha"]
    )
    second["merge_group"]["base_sha"] = first["merge_group"]["base_sha"]  # the two are judged as one group
    run = hub.check_group(second)
    assert run.code == 0, run.summary
    hub.remote.git("update-ref", "refs/heads/main", second["merge_group"]["head_sha"])
    forked.merged_at = behind.merged_at = hub.now()


def findings_follow_the_code(lead):
    faulted = (
        "def refund(order, user):\n    amount = order.total\n    user.balance += amount\n    return amount\n"
    )
    lead.branch("refund")
    lead.asks_agent({"refund.py": faulted}, review("refund() has no access check"))
    lead.agent.runs("loop route blocked --note 'The evaluator objects'")
    lead.git("clean", "-qfd")
    home, lead.root = lead.root, lead.root.with_name("second-worktree")
    Repository(home).git("worktree", "add", "-q", "-b", "touched-up", lead.root, "origin/main")
    lead.asks_agent({"refund.py": f'"""Refunds."""\n\n{faulted}\n\nLIMIT = 5\n'}, review())
    refused = lead.agent.runs("loop route complete --acceptance Refunds", code=1)
    assert "no access check" in refused.err
    lead.commit()
    fails(lead.opens(), "no access check")
    lead.root = home

    for number in range(4):
        lead.branch(f"abandoned-{number}")
        blockers = [f"Abandoned fault {number}.{each}" for each in range(25)]
        lead.asks_agent(
            {"shop.py": ("    return", f"    prices = prices[{number}:] + prices[:{number}]\n    return")},
            review(*blockers),
        )
        lead.agent.runs("loop route blocked --note 'Given up'")
        lead.git("reset", "-q", "--hard")
    lead.branch("typo")
    assert "Abandoned" not in lead.asks_agent({"shop.py": ("A shop.", "The shop.")})
    before = lead.hub.remote.git("for-each-ref", "--format=%(objectname)", "refs/evidence").split()
    pull = lead.opens()
    published = {*lead.hub.remote.git("for-each-ref", "--format=%(objectname)", "refs/evidence").split()} - {
        *before
    }
    assert published
    assert not any("Abandoned" in lead.hub.remote.git("show", f"{commit}:evidence") for commit in published)
    lands(pull)


def a_teammate_leaves(lead, new):
    unmerged = new.proposes("last-day", {"farewell.py": "BYE = 1\n"})
    lead.branch("leaver")
    key = re.search(r', "newcomer@[^"]*"', (lead.root / "evidence.toml").read_text())[0]
    leaving = lead.proposes_by_hand("leaver", {"evidence.toml": (key, "")})
    leaving.review("deputy")
    passes(unmerged)
    lands(leaving)
    fails(unmerged, "farewell.py", "lead")
    unmerged.update_branch("lead")
    unmerged.review("lead")  # whose "Update branch" wrote nothing
    lands(unmerged)


def an_auditor_accounts_for_main(hub, lead, start):
    auditor = Person(hub, "auditor")
    auditor.shell.env |= hub.environment()
    rows = auditor(f"coverage {start}..origin/main --remote origin --github --json", code=None).json[
        "commits"
    ]
    assert [(row["subject"], row["reasons"]) for row in rows if row["cover"] == "uncovered"] == []
    assert len(rows) == sum(len(pull.landed) for pull in hub.pulls)
    assert Counter(row["approver"] for row in rows if row["approver"]) == {"lead": 3, "deputy": 3}
    assert [row["by"] for row in rows if row["subject"].startswith("bump")] == [BOT]

    lead.branch("direct")
    lead.by_hand({"direct.py": "PUSHED_PAST_THE_GATE = 1\n"})
    lead.git("push", "-q", "origin", "HEAD:main")
    auditor.git("fetch", "-q")
    rows = auditor("coverage origin/main~2..origin/main --remote origin --github --json", code=1).json[
        "commits"
    ]
    assert [row["cover"] for row in rows] == ["approved", "uncovered"]


@pytest.mark.slow
@pytest.mark.usefixtures("repository")
def test_a_team_s_week(tmp_path_factory, monkeypatch):
    for program in ("curl", "jq"):
        need(program)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    with Actions(Repository.init(tmp_path_factory.mktemp("week") / "remote.git", "--bare")) as hub:
        lead = sets_up(hub)
        start = hub.remote.git("rev-parse", "main~1")
        new = a_teammate_joins(hub)
        a_branch_goes_on_after_its_review(lead, new)
        main_moves_under_a_branch(lead, new)
        branches_are_stacked(lead)
        reviews_cover_no_other_code(lead)
        a_bot_bumps_a_lock_file(hub, new)
        people_change_code_themselves(hub, lead)
        a_fork_goes_through_the_merge_queue(hub, new)
        findings_follow_the_code(lead)
        a_teammate_leaves(lead, new)
        an_auditor_accounts_for_main(hub, lead, start)
