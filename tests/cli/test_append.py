"""`append`, from files and pipes."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from evidence_ledger.formats.strict_json import MAX_BYTES
from evidence_ledger.ledger.entry import split_data
from support.loops import complete_loop, findings, goal, output
from support.saving import SAVED
from support.shell import BIN

EVENTS = [goal(objective="Réparer 日本語\u2028the login"), *complete_loop()[1:]]


def lines(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def stored(ledger):
    return [json.loads(split_data(entry)[0]) for entry in ledger.log()]


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (lines(EVENTS), []),
        (lines(EVENTS), ["--each"]),
        (json.dumps(EVENTS, indent=2, ensure_ascii=False), []),
    ],
    ids=["lines", "each", "array"],
)
def test_a_file_gives_the_same_events_however_it_was_saved(shell, ledger, tmp_path, text, flags, way):
    (tmp_path / "events").write_bytes(SAVED[way](text))

    receipts = shell("append", "events", *flags).lines

    assert [list(receipt) for receipt in receipts] == [["seq", "id", "hash", "recorded_at"]] * 4
    assert stored(ledger) == [event["data"] for event in EVENTS]


def test_one_indented_event_is_read(shell):
    assert shell("append", "-", stdin=json.dumps(goal(), indent=2)).lines[0]["seq"] == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type": "goal.created"', "line 3, column 24: not valid JSON"),
        (json.dumps(goal("b", objective=1)).encode(), "line 3: data.objective"),
        (b'{"type": "x", "type": "y"}', "line 3: duplicate key 'type'"),
        (json.dumps(goal("b", x=float("nan"))).encode(), "line 3: data.x is NaN"),
        (json.dumps(goal("b", x=1)).replace("1", "1e999").encode(), "line 3: data.x is NaN or infinity"),
        (json.dumps(goal("b", x=10**30)).encode(), "line 3: data.x is an integer beyond 64 bits"),
        (b"1" * 5000, "line 3: holds an integer beyond 64 bits"),
        (json.dumps(goal("b", x="\ud83d")).encode(), "line 3: data.x holds half a surrogate pair"),
        (json.dumps(goal("b", x="é"), ensure_ascii=False).encode("latin-1"), "save it as UTF-8"),
        (b"[" * 100_000, "line 3: nested more than 64 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_nothing_is_written(shell, ledger, line, cause):
    ledger.append(goal())

    done = shell("append", "-", stdin=lines([goal("a")]).encode() + b"\n" + line, code=2)

    assert cause in done.err
    assert (done.out, len(stored(ledger))) == ("", 1)


@pytest.mark.parametrize("content", [b"", b"\n\n", b"[]"])
def test_a_file_without_events_is_an_error(shell, tmp_path, content):
    assert "holds no events" in shell("append", "-", stdin=content, code=2).err
    assert list(tmp_path.iterdir()) == []


def test_a_refusal_exits_1_with_its_reasons_as_json(shell):
    assert shell("append", "-", stdin=output(), code=1).codes == ["loop.out_of_order"]
    assert shell("append", "-", "--json", stdin=output(), code=1).codes == ["loop.out_of_order"]


def test_each_answers_every_line_and_exits_with_the_worst(shell):
    text = lines([goal(), findings()]) + "not json\n" + lines([output()])

    answers = shell("append", "--each", "-", stdin=text, code=2).lines

    assert [answer.get("seq") or answer["reasons"][0]["code"] for answer in answers] == [
        1,
        "loop.out_of_order",
        "input.malformed",
        3,
    ]


@pytest.mark.slow
def test_each_answers_a_line_before_the_next_is_sent_and_lets_others_write(ledger, tmp_path):
    command = [BIN / "evidence-ledger", "append", "--each", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=tmp_path) as pipe:
        for number, event in enumerate(complete_loop()):
            pipe.stdin.write(lines([event]).encode())
            pipe.stdin.flush()
            assert json.loads(pipe.stdout.readline())["seq"] == 2 * number + 1
            ledger.append(goal(f"other-{number}"))
    assert pipe.returncode == 0


@pytest.mark.slow
def test_eight_processes_create_a_ledger_at_once_and_lose_nothing(shell, ledger, tmp_path):
    def talk(number):
        with subprocess.Popen(
            [BIN / "evidence-ledger", "append", "--each", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=tmp_path,
        ) as pipe:
            receipts = []
            for event in (event for run in range(6) for event in complete_loop(f"{number}-{run}")):
                pipe.stdin.write(lines([event]).encode())
                pipe.stdin.flush()
                receipts.append(json.loads(pipe.stdout.readline()))
        assert pipe.returncode == 0
        return receipts

    with ThreadPoolExecutor(8) as pool:
        receipts = [receipt for answers in pool.map(talk, range(8)) for receipt in answers]

    assert sorted((r["seq"], r["hash"]) for r in receipts) == [(e.seq, e.hash) for e in ledger.log()]
    assert [run.loop_status for run in ledger.runs()] == ["complete"] * 48
    shell("replay")


@pytest.mark.slow
def test_each_answers_an_overlong_line_and_goes_on(shell):
    long = lines([goal("long", objective="x" * MAX_BYTES)])
    done = shell("append", "-", "--each", stdin=lines([goal("a")]) + long + lines([goal("b")]), code=2)
    first, refusal, last = done.lines
    assert (first["seq"], last["seq"]) == (1, 2)
    assert "line 2: longer than the limit" in refusal["reasons"][0]["message"]
