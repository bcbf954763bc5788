"""A client and a service of different releases. The other release is a stand-in on the test's own port."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.metadata import version

import httpx
import pytest

from evidence_ledger import Ledger, Malformed, NotFound, Unavailable, UsageError
from evidence_ledger.ledger.remote.releases import HEADER, RELEASE
from support import loops

NEWER = "0.100.0"
RELEASES = [(None, "service"), ("0.2.9", "service"), (NEWER, "client")]


@contextmanager
def other_service(release, status, answer):
    """Its URL. It gives every request the same answer."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response_only(status)
            if release:
                self.send_header(HEADER, release)
            self.end_headers()
            self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

        do_GET = do_POST = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def problem(code):
    return {"reasons": [{"code": code, "message": "its own words"}]}


def ask(service, path, headers):
    return httpx.get(service.url + path, headers=headers, trust_env=False)


def test_the_service_names_its_release(service):
    assert service.http.get("/v1/health").headers[HEADER] == RELEASE == version("evidence-ledger")


@pytest.mark.parametrize("path", ["/v1/client/latest-run", "/v1/client/long-gone?run=r"])
@pytest.mark.parametrize(("release", "side"), [(None, "client"), ("0.2.9", "client"), (NEWER, "service")])
def test_an_internal_route_is_refused_to_another_release(service, path, release, side):
    answer = ask(service, path, {HEADER: release} if release else {})

    (reason,) = answer.json()["reasons"]
    assert (answer.status_code, reason["code"]) == (400, "usage.invalid")
    assert f"Upgrade the {side} to" in reason["message"]


@pytest.mark.parametrize("headers", [{}, {HEADER: "0.2.9"}, {HEADER: NEWER}, {HEADER: "nonsense"}])
def test_a_documented_route_serves_any_release(service, headers):
    service.ledger.append_many(loops.complete_loop())
    assert ask(service, "/v1/runs/r/gate", headers).json()["passed"] is True


def test_only_an_older_client_hears_that_its_release_may_be_why_a_parameter_is_unknown(service):
    path, ours = "/v1/runs?colour=red", {"User-Agent": "evidence-ledger"}

    assert "Upgrade the client" in ask(service, path, ours).text
    assert "Upgrade" not in ask(service, path, ours | {HEADER: RELEASE}).text + ask(service, path, {}).text


@pytest.mark.parametrize(("release", "side"), RELEASES)
@pytest.mark.parametrize(
    ("status", "answer"),
    [(200, "a-run"), (404, problem("usage.not_found")), (500, problem("ledger.tampered"))],
    ids=["a fitting answer", "not found", "tampered"],
)
def test_no_answer_of_another_releases_internal_route_is_believed(shell, release, side, status, answer):
    with other_service(release, status, answer) as url:
        (reason,) = shell("--ledger", url, "log", "--json", code=2).json["reasons"]

    assert reason["code"] == "usage.invalid"
    assert f"Upgrade the {side} to" in reason["message"]


@pytest.mark.parametrize(("release", "side"), RELEASES)
def test_an_answer_of_another_shape_names_the_side_to_upgrade(release, side):
    with (
        other_service(release, 200, {"passed": "maybe"}) as url,
        Ledger.open(url) as ledger,
        pytest.raises(UsageError, match=f"Upgrade the {side} to"),
    ):
        ledger.gate("r")


@pytest.mark.parametrize(("release", "answer"), [(RELEASE, {"passed": "maybe"}), (None, b'{"run": "r')])
def test_an_answer_that_no_release_explains_is_unavailable(release, answer):
    with other_service(release, 200, answer) as url, Ledger.open(url) as ledger, pytest.raises(Unavailable):
        ledger.gate("r")


@pytest.mark.parametrize(
    ("status", "code", "kind", "advises"),
    [
        (404, "usage.invalid", UsageError, True),
        (400, "usage.invalid", UsageError, True),
        (422, "input.malformed", Malformed, True),
        (404, "usage.not_found", NotFound, False),
    ],
)
def test_what_an_older_service_does_not_know_names_it_as_the_side_to_upgrade(status, code, kind, advises):
    with (
        other_service(None, status, problem(code)) as url,
        Ledger.open(url) as ledger,
        pytest.raises(kind, match="its own words") as raised,
    ):
        ledger.status("r")

    assert (type(raised.value), "Upgrade the service" in str(raised.value)) == (kind, advises)
