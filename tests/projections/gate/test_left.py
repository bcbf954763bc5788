"""How covers add up where no repository helps, on synthetic changes."""

import pytest

from evidence_ledger.projections.gate.facts import Cover
from evidence_ledger.projections.gate.left import add_up
from evidence_ledger.projections.policy.changes import Change, Edit
from support.memory import request

POLICY = {"gate": {"exempt": ["docs/**"]}, "review": {"protected": ["docs/conftest.py"]}}


def change(base="base", **files):
    """Each file goes from the version that is its text's first letter to the last."""
    edits = tuple(
        Edit(name.replace("__", "/") + ".py", "modified", name + way) for name, way in files.items()
    )
    return Change(
        base, repr(files), repr(files), edits, versions=tuple((way[0], way[-1]) for way in files.values())
    )


def run(after=(), **files):
    return Cover("run", repr(files), change(**files), after=tuple(each.change.id for each in after))


def left(judged, *covers, policy=POLICY):
    total = add_up(judged, covers, request(policy).policy)
    return [] if total.is_clear else list(total.left)


def test_edits_of_one_file_chain_in_any_order_and_a_gap_is_left():
    covers = [run(a=way) for way in ("34", "12", "01", "23")]
    assert left(change(a="04"), *covers) == []
    assert left(change(a="04"), *covers[:3]) == ["a.py"]


def test_a_review_counts_whole_or_not_at_all():
    assert left(change(a="01"), run(a="01", b="01")) == ["b.py"]
    assert left(change(a="01", b="02"), run(a="01", b="01"), run(b="02")) == ["b.py"]


@pytest.mark.parametrize(
    ("name", "expected"), [("docs__guide", []), ("docs__conftest", ["docs/conftest.py"])]
)
def test_what_is_left_may_be_exempt_unless_it_is_protected(name, expected):
    assert left(change(a="01", **{name: "01"}), run(a="01")) == expected


def test_a_review_of_the_rest_needs_the_reviews_beneath_it_and_cannot_be_its_own():
    first = run(a="01")
    second = run([first], a="02")
    third = run([second], a="03")
    assert left(change(a="03"), third, second, first) == []
    assert left(change(a="03"), third, second) == ["a.py"]
    assert left(change(a="03"), run([third], a="03")) == ["a.py"]


def test_an_approval_that_is_enough_needs_no_run():
    judged = change(a="01")
    total = add_up(judged, [run(a="01"), Cover("approval", "maintainer", judged)], request(POLICY).policy)
    assert [cover.kind for cover in total.covers] == ["approval"]


def test_reviews_on_this_base_add_up_though_the_policy_carries_none():
    policy = {"review": {"carry": False}}
    assert left(change(a="01", b="01"), run(a="01"), run(b="01"), policy=policy) == []
    assert left(change(a="01", b="01"), run(a="01"), run(base="old", b="01"), policy=policy) == ["b.py"]
