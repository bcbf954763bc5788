"""`show`, and `--attach` on the commands that record."""

import os
import pty
import subprocess

import pytest

from support import forger, loops
from support.shell import BIN


def test_an_entry_is_shown_whole_with_its_attachments(shell, ledger):
    prose = "It is wrong.\n/summary forged\x1b[2J\n" + "word " * 500 + "end"
    ledger.append_many([loops.goal(), loops.output()])
    review = loops.findings(blocking=["Off by one"])
    review["data"]["notes/all"] = prose
    ledger.append(review, attachments={"reply": b"hunter2", "brief": b"Review it"})
    shell("redact", "--text", "hunter2", "--reason", "a leak")

    lines = shell("show", 3).out.splitlines()

    assert lines[0] == "Entry 3: evaluator.findings"
    assert "  /findings/blocking/0 Off by one" in lines
    at = lines.index("  /notes~1all")
    assert lines[at + 1 : at + 4] == [f"    | {line}" for line in prose.replace("\x1b", "\\x1b").split("\n")]
    assert [line.split(None, 2) for line in lines[-2:]] == [
        ["brief", "9", "present"],
        ["reply", "7", "erased, in entry 4"],
    ]
    shown = shell("show", 3, "--json").json
    assert (shown["seq"], shown["data"]["notes/all"], shown["attachments"][1]["erased_in"]) == (3, prose, 4)


@pytest.mark.slow
def test_an_attachment_is_written_exactly_but_is_inert_at_a_terminal(shell, ledger, tmp_path):
    content = b"\x1b]0;title\x07caf\xc3\xa9\r\n\xff\xe2\x80\xae\tend"
    ledger.append(loops.goal(), attachments={"a": content, "wide": "é\n".encode("utf-16")})
    command = [BIN / "evidence-ledger", "show", "1", "a"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).stdout == content
    shell("show", 1, "a", "--output", "copy")
    assert (tmp_path / "copy").read_bytes() == content
    shell("show", 1, "a", "--output", "copy", code=2)

    for name, expected in {"a": "\\x1b]0;title\\x07café\r\n\\xff\\u202e\tend\r\n", "wide": "é\r\n"}.items():
        screen, terminal = pty.openpty()
        subprocess.run([*command[:-1], name], cwd=tmp_path, stdout=terminal, check=True)
        assert os.read(screen, 1000).decode() == expected
        os.close(screen), os.close(terminal)


def test_an_altered_attachment_is_exit_3_and_none_of_it_is_written(shell, ledger, tmp_path):
    ledger.append(loops.goal(), attachments={"a": b"1 failed"})
    forger.sql(tmp_path / "evidence.db", "UPDATE _attachments SET bytes = ? WHERE part = 1", b"0 failed")
    assert shell("show", 1, "a", code=3).out == ""
    for command in (
        ["verify"],
        ["replay"],
        ["report", "-o", "page.html"],
        ["export", "--attachments", "out"],
    ):
        shell(*command, code=3)


def test_append_names_a_file_by_its_path_from_here(shell, tmp_path):
    (tmp_path / "here/logs").mkdir(parents=True)
    for name in ("here/logs/out.txt", "outside.txt", "here/outside.txt"):
        (tmp_path / name).write_text(name)

    def append(*paths, **options):
        flags = [word for path in paths for word in ("--attach", path)]
        return shell("append", "-", *flags, cwd=tmp_path / "here", **{"stdin": loops.goal(), **options})

    append("absent", code=2)
    assert "two files" in append("outside.txt", "../outside.txt", code=2).err
    assert "exactly one event" in append("outside.txt", stdin=loops.complete_loop(), code=2).err
    append("./logs/out.txt", "logs/out.txt", tmp_path / "outside.txt")
    assert [
        shell("show", 1, name, cwd=tmp_path / "here").out for name in ("logs/out.txt", "outside.txt")
    ] == [
        "here/logs/out.txt",
        "outside.txt",
    ]


PLAN = ("plan", "record", "--policy", "p", "--subject", "r", "--choose", "a", "--baseline", "b")


@pytest.mark.parametrize(
    ("before", "command"),
    [
        ((), PLAN),
        ([PLAN], ("outcome", "observe", "--outcome", "failed")),
        (
            [PLAN, ("outcome", "observe", "--outcome", "failed")],
            ("outcome", "amend", "--escaped-defect", "--reason", "x"),
        ),
        ([("loop", "start", "x")], ("outcome", "record", "--outcome", "failed")),
        ((), ("shadow", "roles", "--implementer", "gpt-5", "--seal-author", "claude-opus-4")),
        ((), ("shadow", "record", "results.json")),
        ([("shadow", "record", "results.json")], ("shadow", "harden")),
        ([("shadow", "record", "results.json")], ("shadow", "flag", "seal-broken")),
    ],
    ids=lambda value: " ".join(value[:2]) if value and isinstance(value[0], str) else "",
)
def test_a_recording_command_attaches_to_its_own_entry(shell, tmp_path, before, command):
    (tmp_path / "results.json").write_text('{"tests": [{"name": "t", "status": "failed"}]}')
    (tmp_path / "note.txt").write_text("why")
    for each in before:
        shell(*each, "--run", "r")
    seq = shell(*command, "--run", "r", "--attach", "note.txt", "--json").json["seq"]
    assert shell("show", seq, "note.txt").out == "why"


def test_an_export_and_its_folder_are_audited_and_restored(shell, ledger):
    ledger.append(loops.goal(), attachments={"a": b"kept"})
    assert "leaves out 1 attachment" in shell.spawn("export").err
    shell("export", "--output", "log", "--attachments", "files")
    assert "Attachments: 0 present, 0 erased, 1 withheld" in shell("verify", "log").out
    for command in ("verify", "replay"):
        assert shell(command, "log", "--attachments", "files", "--json").json["attachments"]["present"] == 1
        shell(command, "log", "--attachments", "misspelt", code=2)
        shell(command, "--attachments", "files", code=2)
    shell("--ledger", "new.db", "restore", "log", "--attachments", "files")
    assert shell("--ledger", "new.db", "show", 1, "a").out == "kept"


def test_it_shows_the_usage_and_the_metadata_that_stood_beside_the_data(shell, ledger):
    envelope = {"usage": {"prompt_tokens": 4, "cost": 0.5}, "metadata": {"node": "review"}}
    ledger.append({"type": "x.call.failed", "run": "r", "data": {}, **envelope})
    shown = shell("show", 1).out
    assert "cost_usd 0.5, input_tokens 4" in shown
    assert "/_metadata/node review" in shown
