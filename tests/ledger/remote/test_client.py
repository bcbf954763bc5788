"""The commands and the API against a service: the same answers as on a file, and safe retries."""

import json
import socket
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evidence_ledger import Ledger, NotFound, Refused, Unavailable, UsageError
from evidence_ledger.ledger.remote import releases
from support import loops, plans, shadow
from support.service import serving


@pytest.fixture
def service(tmp_path, shell):
    with serving(tmp_path / "served.db") as running:
        shell.env["EVIDENCE_LEDGER"] = running.url
        yield running


@contextmanager
def stand_in(answer):
    """A server whose `answer(request)` gives a status and a body, or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if given := answer(self):
                self.send_response(given[0])
                self.send_header("Location", "/elsewhere")
                self.send_header(releases.HEADER, releases.RELEASE)
                self.end_headers()
                self.wfile.write(given[1])

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.slow
def test_every_recording_command_works_with_the_append_scope_alone(service, shell, tmp_path):
    shell.env["EVIDENCE_LEDGER_TOKEN"] = service.token("agent", "append") + "\r\n"
    (tmp_path / "sealed").mkdir()
    (tmp_path / "sealed" / "test_calc.py").write_text("def test_sum(): ...\n")
    (tmp_path / "failed.json").write_text(json.dumps({"tests": shadow.results(1)}))
    (tmp_path / "passed.json").write_text(json.dumps({"tests": shadow.results(0)}))
    shell("loop", "start", "Fix the login", "--run", "r")
    shell("shadow", "roles", "--implementer", shadow.CLAUDE, "--seal-author", shadow.GPT)
    shell("shadow", "seal", "sealed")
    assert shell("hook", "stop", "--run", "r", stdin={"session_id": "s"}).json["decision"] == "block"
    shell(
        "loop",
        "generator",
        "--summary",
        "Done",
        "--artifact",
        "a.py",
        "--check",
        "pytest=pass",
        "--actor",
        "g",
    )
    shell("loop", "check", "unit", "--id", "check", "--", sys.executable, "-c", "")
    assert "25" not in shell("shadow", "record", "failed.json", "--suite", "sealed").out
    shell("shadow", "harden")
    assert "wrong total" in shell("shadow", "feedback").out
    shell("shadow", "record", "passed.json", "--suite", "sealed")
    shell("loop", "evaluator", "--check", "pytest=pass", "--actor", "e")
    shell("loop", "route", "complete", "--acceptance", "Users log in")
    shell("loop", "status")
    shell("plan", "freeze", *plans.input_flags(tmp_path, plans.inputs()), "--repository", "a/b", "--run", "r")
    (tmp_path / "result.json").write_text(json.dumps(plans.result()))
    shell("outcome", "observe", "--result", "result.json")
    shell("outcome", "amend", "--reason", "found later", "--escaped-defect")
    (tmp_path / "packet.json").write_text(json.dumps(service.ledger.packet("r")))
    shell("import", "packet.json", "--run", "imported")
    for command in ("status", "gate", "log", "runs", "export", "shadow report"):
        assert shell(*command.split(), code=2).err.startswith("error: this needs the read scope")
    assert service.ledger.gate("r").passed
    assert {entry.recorder for entry in service.ledger.log(after=1)} == {"agent"}


@pytest.mark.slow
def test_every_reading_command_prints_what_it_does_on_the_file(service, shell, tmp_path):
    service.ledger.append_many(
        [*shadow.scored_run(failed=1), *loops.complete_loop(), *shadow.advisory_run("s")]
    )
    plan = service.ledger.freeze_plan(**plans.inputs(), repository="a/b", run="r").plan_id
    service.ledger.observe_result(plans.result())
    service.ledger.append(plans.registered())
    loops.refusal(service.ledger, loops.output(summary="line\u2028separator"))
    shell("keygen", "example.com/log", "--output", "key")
    service.ledger.checkpoint(tmp_path / "key")
    for command in (
        *(
            "runs",
            "runs --csv --as-of 5",
            "status",
            "status --run r --json",
            "status --run none",
            "log --all --json",
        ),
        *("gate", "gate --run r --max-shadow 25 --json", "gate --run r --format markdown", "log --run none"),
        *("loop status --run r", "loop export --run r", "shadow feedback --run r", "shadow report --run s"),
        *(
            f"plan show {plan}",
            f"outcome export {plan}",
            "cohort --by month --by domain --policy none --json",
        ),
        *("cohort --json", "cohort --name trial", "cohort --format idkmesh", "cohort promotion --json"),
        *(
            "stats",
            "stats --json --by month",
            "export",
            "verify --json",
            "prove 2",
            "prove 2 --withhold-data",
        ),
    ):
        local = shell("--ledger", "served.db", *command.split(), code=None)
        assert "Usage:" not in local.err, local.err
        assert shell(*command.split(), code=None) == local, command
    shell("replay")
    shell("report", "--output", "page.html")
    assert plan in (tmp_path / "page.html").read_text()


def test_commands_that_need_the_database_say_so(service, shell):
    for command in (["query", "SELECT 1"], ["replay", "--rebuild"], ["token", "list"], ["serve"]):
        assert "needs the database itself" in shell(*command, code=2).err


@pytest.mark.slow
def test_any_name_reaches_its_own_run(service):
    names = ["a", "a/gate", "a%2Fgate", "..", ".", "../runs", "a?b#c", "a b+c", "日本", "{run}", "/"]
    with Ledger.open(service.url) as ledger:
        ledger.append_many(loops.goal(name, objective=name) for name in names)
        assert [ledger.status(name).loop.objective for name in names] == names
        assert [[entry.run for entry in ledger.log(name)] for name in names] == [[name] for name in names]
        for missing in ("", "\0", "\n", "\udcff"):
            with pytest.raises(NotFound):
                ledger.gate(missing)


def test_an_event_without_an_id_behaves_as_it_does_locally(service):
    with Ledger.open(service.url) as ledger:
        assert ledger.append(loops.goal()) == ledger.append(loops.goal())
        for _ in range(2):
            with pytest.raises(Refused):
                ledger.append(loops.route("complete"))
        assert (ledger.status("r").refusals, ledger.append_many([])) == (1, [])


def test_append_each_answers_every_line(service, shell):
    lines = [json.dumps(loops.goal()), "{", json.dumps(loops.route("complete")), json.dumps(loops.output())]
    answers = shell("append", "-", "--each", stdin="\n".join(lines), code=2).lines
    assert [answer.get("seq") for answer in answers] == [1, None, None, 3]


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 3])
def test_a_retry_after_a_lost_answer_adds_nothing_twice(service, size):
    tries = []

    def lossy(request):
        headers = {name: request.headers[name] for name in ("Idempotency-Key", "Content-Type")}
        tries.append(answer := service.http.post(request.path, content=request.body, headers=headers))
        if len(tries) == 1:  # the run moves on, so only the id can tell that the next try is a repeat
            service.ledger.append(loops.output("run-0"))
        return {1: None, 2: (502, b"Bad Gateway")}.get(len(tries), (answer.status_code, answer.content))

    with stand_in(lossy) as url, Ledger.open(url) as ledger:
        events = [loops.goal(f"run-{n}") for n in range(size)]
        receipts = ledger.append_many(events) if size > 1 else [ledger.append(*events)]
    assert (len(tries), [receipt.seq for receipt in receipts]) == (3, list(range(1, size + 1)))
    assert service.ledger.replay().entries == size + 1


def test_an_answer_that_is_cut_short_or_foreign_is_never_taken_for_the_truth(service):
    service.ledger.append_many(loops.complete_loop())
    cut = service.http.get("/v1/log").content.rpartition(b",\n")[0] + b"\n"
    for status, body, error in (
        (200, cut, Unavailable),
        (404, b"<html>", UsageError),
        (307, b"", UsageError),
    ):
        with stand_in(lambda _, given=(status, body): given) as url, Ledger.open(url) as ledger:
            for use in (lambda: list(ledger.log()), ledger.gate, lambda: ledger.append(loops.goal())):
                with pytest.raises(error) as raised:
                    use()
                assert not isinstance(raised.value, NotFound)


def test_no_message_holds_a_secret(service, shell):
    service.token("ci", "read")
    shell.env["EVIDENCE_LEDGER_RETRY_SECONDS"] = "0.2"
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # it is ours, and does not listen
        for url, token, code in (
            (f"http://127.0.0.1:{silent.getsockname()[1]}", "evl_hunter2", 4),
            (service.url, "evl_hunter2", 2),
            (service.url, "evl_hunter2\nand more", 2),
            (service.url.replace("//", "//me:hunter2@"), "", 2),
            (f"{service.url}?token=hunter2", "", 2),
            ("http://me:hunter2", "", 2),
        ):
            shell.env["EVIDENCE_LEDGER_TOKEN"] = token
            done = shell("--ledger", url, "runs", code=code)
            assert done.err.startswith("error: ")
            assert "hunter2" not in done.err


def test_without_the_extra_the_message_gives_the_install_command(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    for module in ("backend", "transport"):
        monkeypatch.delitem(sys.modules, f"evidence_ledger.ledger.remote.{module}", raising=False)
    assert "pip install '.[client]'" in shell("--ledger", "http://127.0.0.1", "runs", code=2).err
