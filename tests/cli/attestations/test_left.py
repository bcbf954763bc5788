"""A branch's ordinary life on a synthetic team: what is left, in the ledger and in a fresh clone alike."""

import pytest

from support.team import LINES

pytestmark = pytest.mark.slow

APP = LINES.replace("line 20\n", "reviewed\n")


@pytest.fixture
def dev(team):
    """The first developer, whose change of two files is reviewed and pushed."""
    team.first.branch("work", app=APP, lib="new\n")
    team.first.review("work")
    team.first.push()
    return team.first


def verdict(dev, base="origin/main", code=0):
    """Pushes the branch, but no evidence. The ledger and CI have to agree."""
    dev.git("push", "-q", "-f", "origin", "HEAD")
    ci = dev.team.ci(dev.git("branch", "--show-current"))
    ci.git("repack", "-adq")  # a local clone has even the objects that no ref holds
    ci.git("prune")
    options = ("gate", "--base", base, "--run-checks", "--json")
    here, there = dev(*options, code=code).json, ci(*options, "--remote", "origin", code=code).json
    assert here["left"] == there["left"]
    # Which review comes nearest to a change that fails may depend on code that only the developer has.
    assert code or here["covers"] == there["covers"]
    return there


def left(dev, base="origin/main"):
    return verdict(dev, base, code=1)["left"]


def on_main(dev, **files):
    other = dev.team.ci("main")
    for name, text in files.items():
        other.write(f"{name}.txt", text)
    other.commit()
    other.git("push", "-q", "origin", "HEAD:main")
    dev.git("fetch", "-q")


def last_cover(dev):
    return dev.team.ci("main")("coverage", "HEAD^..", "--remote", "origin", "--json").json["commits"][0][
        "cover"
    ]


def test_only_a_later_line_is_left_and_push_still_publishes_the_review(team):
    dev = team.first
    dev.branch("work", app=APP)
    dev.review("work")
    dev.edit(readme="a line\n")
    assert "warning gate.code_changed" in dev.push().out
    failed = verdict(dev, code=1)
    (reason,) = failed["reasons"]
    assert failed["left"] == ["readme.txt"]
    assert all(words in reason["message"] for words in ('"readme.txt"', "loop start", "approve", "push"))

    dev.review("readme", "--base", "HEAD^")
    dev.push()
    assert sorted(each["by"] for each in verdict(dev)["covers"]) == ["readme", "work"]
    dev.edit(docs__guide="exempt\n")
    assert verdict(dev)["left"] == ["docs/guide.txt"]
    team.squash("work")
    assert last_cover(dev) in ("run", "carried")


@pytest.mark.parametrize("update", ["merge", "rebase"])
def test_an_update_with_no_conflict_passes_though_main_edited_two_lines_away(team, dev, update):
    on_main(dev, app=LINES.replace("line 18\n", "theirs\n"))
    dev.git(update, "-q", "origin/main")
    assert verdict(dev)["carried_from"]
    team.squash("work")
    assert last_cover(dev) == "carried"


def test_a_resolved_conflict_leaves_that_file(dev):
    on_main(dev, app=LINES.replace("line 20\n", "theirs\n"))
    dev.git("merge", "-q", "-X", "ours", "origin/main")
    assert left(dev) == ["app.txt"]


def test_a_stack_passes_against_its_lower_branch_and_against_main(team, dev):
    dev.git("switch", "-q", "-c", "upper")
    dev.edit(app=APP.replace("reviewed\n", "reviewed twice\n"), lib="newer\n")
    dev.review("upper", "--base", "work")
    dev.push("--base", "work")
    assert [each["by"] for each in verdict(dev, "origin/work")["covers"]] == ["upper"]
    assert [each["by"] for each in verdict(dev)["covers"]] == ["work", "upper"]

    team.squash("work")
    team.remote.git("branch", "-D", "work")
    on_main(dev, app=APP.replace("line 2\n", "theirs\n"))
    dev.git("rebase", "-q", "--onto", "origin/main", "work")
    assert [each["by"] for each in verdict(dev)["covers"]] == ["upper"]


def test_a_stack_is_found_by_its_own_files_once_the_lower_branch_has_landed(team, dev):
    dev.git("switch", "-q", "-c", "upper")
    dev.edit(zone="upper\n")
    dev.review("upper")
    dev.git("push", "-q", "origin", "HEAD")
    forgotten = team.ci("upper")("gate", "--base", "origin/main", "--remote", "origin", code=1)
    assert "`evidence-ledger push`, and start this gate again" in forgotten.out
    dev.push()
    team.squash("work")
    on_main(dev, other="theirs\n")
    dev.git("rebase", "-q", "--onto", "origin/main", "work")
    assert [each["by"] for each in verdict(dev)["covers"]] == ["upper"]


def test_an_unreviewed_lower_branch_is_left(team):
    dev = team.first
    dev.branch("lower", lower="unreviewed\n", app=APP)
    dev.git("switch", "-q", "-c", "upper")
    dev.edit(upper="reviewed\n", app=f"{APP}more\n")
    dev.review("upper", "--base", "lower")
    assert "warning gate.base_differs" in dev.push().out
    assert left(dev) == ["app.txt", "lower.txt"]


def test_a_file_that_is_left_out_or_reindented_is_left(dev):
    dev.git("rm", "-q", "lib.txt")
    dev.commit()
    failed = verdict(dev, code=1)
    assert failed["left"] == ["lib.txt"]
    assert "Commit what was left out" in failed["reasons"][0]["message"]
    dev.edit(lib="new\n", app=APP.replace("reviewed", "  reviewed"))
    assert left(dev) == ["app.txt"]


@pytest.mark.parametrize("twin", ["was there", "came later"])
def test_a_hunk_that_moves_to_a_twin_is_left(team, twin):
    dev, body = team.first, "".join(f"  step {number}\n" for number in range(9))
    edited = body.replace("  step 4\n", "")
    on_main(dev, app=f"def preview\n{body}" + (f"def delete\n{body}" if twin == "was there" else ""))
    dev.branch("work", app=f"def preview\n{edited}" + (f"def delete\n{body}" if twin == "was there" else ""))
    dev.review("work")
    dev.push()
    if twin == "was there":
        dev.edit(app=f"def preview\n{body}def delete\n{edited}")
    else:
        on_main(dev, app=f"def delete\n{body}def preview\n{body}")
        dev.branch("work", app=f"def delete\n{edited}def preview\n{body}")
    assert left(dev) == ["app.txt"]


def test_an_approval_covers_its_commit_and_nothing_since(team):
    dev = team.first
    dev.branch("work", app=APP)
    dev.approve()
    dev.push()
    on_main(dev, app=LINES.replace("line 18\n", "theirs\n"))
    dev.git("merge", "-q", "origin/main")
    assert verdict(dev)["basis"] == "approved"
    dev.edit(more="since\n")
    assert left(dev) == ["more.txt"]


def test_a_withdrawn_review_is_withdrawn_in_ci_too(dev):
    dev.edit(docs__guide="exempt\n")
    dev.loop("reopen", "--reason", "A late doubt", run="work")
    dev.push()
    assert "lib.txt" in left(dev)


def test_a_part_of_a_review_that_main_has_since_undone_does_not_come_back(team, dev):
    team.squash("work")
    on_main(dev, app=LINES)
    dev.branch("again", app=APP)
    assert left(dev) == ["app.txt"]


def test_a_branch_that_was_squashed_and_reverted_cannot_be_merged_again(team, dev):
    team.squash("work")
    dev.git("fetch", "-q")
    verdict(dev)
    on_main(dev, app=LINES)
    assert left(dev) == ["app.txt"]


def test_a_reverted_edit_stays_out_though_no_clone_has_the_base_of_its_review(team, dev):
    dev.git("switch", "-q", "-c", "upper")
    dev.edit(app=f"{APP}upper\n")
    dev.review("upper", "--base", "work")
    dev.push("--base", "work")
    team.squash("work")
    for text in (f"{APP}upper\n", APP):
        on_main(dev, app=text)
    dev.branch("again", app=f"{APP}upper\n")
    team.remote.git("branch", "-D", "work", "upper")
    assert left(dev) == ["app.txt"]


def test_a_review_follows_a_file_that_main_renames(team, dev):
    other = team.ci("main")
    other.git("mv", "app.txt", "renamed.txt")
    other.commit()
    other.git("push", "-q", "origin", "HEAD:main")
    dev.git("pull", "-q", "--rebase", "origin", "main")
    verdict(dev)
    dev.edit(renamed=f"{APP}more\n")
    assert left(dev) == ["renamed.txt"]
