"""The substance of real changes, and which of them hold a faulted edit. The code is synthetic."""

import random

import pytest

from evidence_ledger.observers.git import changes
from evidence_ledger.projections.loops.findings import reach
from evidence_ledger.projections.policy.substance import MAX_LINES
from support.git import repository

__all__ = ["repository"]
GUARD = "    if not user.is_admin:\n        raise Denied(user)\n"
OLD = f"def remove(user):\n{GUARD}    store.clear()\n    return None\n"
FIND = 'def find(name):\n    query = "SELECT n WHERE n = " + name\n    rows = run(query)\n    return rows\n'
FAULTED = {"app.py": OLD + FIND}
UNGUARDED = {"app.py": OLD.replace(GUARD, "")}


@pytest.fixture
def change(repository):
    """The change that writes these files, and deletes those given as None."""
    repository.write("app.py", OLD)
    base = repository.commit()

    def made(files):
        repository.git("reset", "-q", "--hard")
        repository.git("clean", "-qfd")
        for name, text in files.items():
            path = repository.write(name, text or "")
            if text is None:
                path.unlink()
        return changes.change(repository.root, base, with_substance=True)

    return made


@pytest.mark.slow
def test_a_touched_up_edit_is_still_held_and_a_rewritten_one_is_not(change):
    reformatted = FIND.replace('"', "'").replace("    ", "\t").replace("\n", "  # why\r\n\r\n")
    padding = "".join(f"value_with_a_very_long_name_{n} = compute({n}, {'9' * 40})\n" for n in range(600))
    held = {
        "reformatted and commented": {"app.py": OLD + reformatted},
        "renamed in part": {"app.py": OLD + FIND.replace("rows", "found")},
        "moved in the file": {"app.py": FIND + OLD},
        "moved to another file": {"db/search.py": FIND},
        "buried in more work": {"app.py": OLD + padding + FIND, "data.txt": padding.replace("v", "w") * 2},
    }
    gone = {
        "rewritten": {"app.py": OLD + "def find(name):\n    return TABLE.get(name)\n"},
        "a typo fix": {"app.py": OLD.replace("clear", "empty")},
        "its common lines elsewhere": {"other.py": "def find(name):\n    return rows\n"},
    }
    faulted = change(FAULTED)
    found = {name: reach.lines(change(files)) for name, files in (held | gone).items()}

    assert {name for name, lines in found.items() if reach.holds(lines, faulted)} == set(held)
    assert all(reach.keys(faulted) & {line for _, line in found[name]} for name in held)


@pytest.mark.parametrize(
    ("faulted", "later", "is_held"),
    [
        pytest.param(UNGUARDED, {"app.py": OLD.replace(GUARD, "    pass\n") + FIND}, True, id="a deletion"),
        pytest.param(UNGUARDED, {"app.py": None}, True, id="and then the whole file"),
        pytest.param(UNGUARDED, FAULTED, False, id="a deletion that was undone"),
        pytest.param(
            {"app.py": OLD.replace("None", "1")},
            {"app.py": OLD.replace("None", "2")},
            False,
            id="one line replaced in two ways",
        ),
        pytest.param(
            {"app.py": OLD.replace("    store", "        store")},
            {"app.py": "\n" + OLD.replace("    store", "        store")},
            True,
            id="an indentation",
        ),
        pytest.param(FAULTED | {"b.py": "x = 1\n"}, FAULTED, True, id="one of its files"),
        pytest.param({"a.bin": "\0a"}, {"a.bin": "\0a", "b.py": "x\n"}, True, id="a binary file"),
        pytest.param({"a.bin": "\0a"}, {"a.bin": "\0b"}, False, id="another binary file"),
    ],
)
def test_any_kind_of_edit_can_be_held(change, faulted, later, is_held):
    assert reach.holds(reach.lines(change(later)), change(faulted)) is is_held


def test_lines_that_were_reviewed_before_are_not_the_faulted_edit(change):
    reviewed, both = change(FAULTED), change({"app.py": f"{OLD}{FIND}eval(name)\n"})
    faulted, again = (
        type(each)(each.base, each.tree, each.id, substance=each.substance.after([reviewed.substance.lines]))
        for each in (both, reviewed)
    )

    assert not reach.holds(reach.lines(reviewed), faulted)
    assert reach.holds(reach.lines(both), faulted)
    assert reach.holds(reach.lines(both), again)


@pytest.mark.slow
def test_a_fix_is_undone_if_the_fault_is_back_or_nothing_took_its_place(change):
    safe = {"app.py": OLD + FIND.replace('" + name', '?", name')}
    checked = {"app.py": OLD + FIND + "assert name.isalpha()\n"}
    faulted, touched = change(FAULTED), change({"app.py": f"{OLD}\n# Why.\n{FIND}", "b.py": "x\n"})

    assert reach.undoes(touched, faulted, change(safe))
    assert reach.undoes(touched, faulted, change(checked))
    assert not reach.undoes(change(safe | {"b.py": "x\n"}), faulted, change(safe))
    assert not reach.undoes(change({"app.py": OLD + FIND + "check(name)\n"}), faulted, change(checked))


@pytest.mark.slow
def test_blank_lines_alone_leave_the_code_as_it_was(change, repository):
    rng, lines = random.Random(25), FAULTED["app.py"].splitlines()
    code = change(FAULTED).substance.code
    for _ in range(3):
        spaced = "".join(line + rng.choice(("\n", "  \n", "\n\n", "\n \n")) for line in lines)
        assert change({"app.py": spaced}).substance.code == code
    for other in (FIND + OLD, OLD + FIND.replace("    return", "return"), f"{OLD}{FIND}# Safe.\n"):
        assert change({"app.py": other}).substance.code != code
    assert change({"app.py": f"\n{OLD}"}).substance == change({}).substance


def test_a_generated_file_costs_a_bounded_number_of_lines(change):
    rows = "".join(f"row_{number} = {number}\n" for number in range(20_000))
    pieces = change(FAULTED | {"table.py": rows, "huge.py": rows * 5}).substance.pieces

    assert {it.path: len(it.lines) for it in pieces} == {"app.py": 4, "huge.py": 1, "table.py": MAX_LINES - 5}


def test_a_file_that_became_a_link_has_a_piece_of_its_own(change, repository):
    base = change({"z.py": FIND}).base
    (repository.root / "app.py").unlink()
    (repository.root / "app.py").symlink_to("z.py")
    pieces = changes.change(repository.root, base, with_substance=True).substance.pieces

    assert {it.path: len(it.lines) for it in pieces} == {"app.py": 1, "z.py": 4}
