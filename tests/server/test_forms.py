"""Attachments over plain HTTP, as a client other than ours would send and fetch them."""

import json
import socket
from hashlib import sha256
from urllib.parse import urlsplit

import pytest

from evidence_ledger.server.forms import MAX_FORM
from support import loops
from support.service import bearer

EVENT = ("event", (None, json.dumps(loops.goal("team/a"))))
FILE = ("attachment", ("logs/out.txt", b"<script>1 failed"))
PATH = "/v1/events/{}/attachments/logs%2Fout.txt"


def test_a_form_appends_and_the_bytes_come_back_as_no_page(service):
    assert service.http.post("/v1/events", files=[FILE, EVENT]).json()["seq"] == 1

    (listed,) = service.http.get("/v1/events/1").json()["attachments"]
    answer, salted = (service.http.get(PATH.format(1), params=query) for query in ({}, {"salted": True}))

    assert (listed["name"], listed["size"], listed["state"]) == ("logs/out.txt", 16, "present")
    assert (answer.content, answer.headers["content-type"]) == (
        b"<script>1 failed",
        "application/octet-stream",
    )
    assert sha256(salted.content).hexdigest() == listed["digest"]
    assert service.http.get("/v1/events/1/attachments/other").status_code == 404


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([FILE], "one part named event"),
        ([EVENT, EVENT], "one part named event"),
        ([EVENT, ("attachments", FILE[1])], "named attachment"),
        ([EVENT, ("attachment", (None, b"no name"))], "named attachment"),
        ([EVENT, FILE, FILE], "two attachments"),
        ([EVENT, ("attachment", ("%00", b""))], "name"),
        ([EVENT, ("attachment", ("%FF", b""))], "name"),
        (
            [EVENT, ("attachment", ("a", b"YQ==", "text/plain", {"Content-Transfer-Encoding": "base64"}))],
            "as it is",
        ),
        ([EVENT, *(("attachment", (str(n), b"")) for n in range(101))], "100 attachments"),
    ],
)
def test_a_form_that_would_lose_something_is_malformed(service, tmp_path, parts, words):
    answer = service.http.post("/v1/events", files=parts)
    assert answer.status_code == 422
    assert words in answer.json()["reasons"][0]["message"]


def test_a_form_that_is_cut_anywhere_stores_nothing(service):
    request = service.http.build_request("POST", "/v1/events", files=[EVENT, FILE])
    whole, headers = request.read(), {"Content-Type": request.headers["content-type"]}
    for length in range(0, len(whole) - 2, 7):
        assert service.http.post("/v1/events", content=whole[:length], headers=headers).status_code == 422
    for kind in ("multipart/form-data", "multipart/form-data; boundary=other"):
        assert (
            service.http.post("/v1/events", content=whole, headers={"Content-Type": kind}).status_code == 422
        )
    assert service.http.post("/v1/events", content=whole, headers=headers).json()["seq"] == 1


def test_a_form_past_the_limit_is_refused_before_it_is_sent(service):
    address = urlsplit(service.url)
    with socket.create_connection((address.hostname, address.port)) as connection:
        head = f"POST /v1/events HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {MAX_FORM + 1}\r\n"
        connection.sendall(f"{head}Content-Type: multipart/form-data; boundary=b\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_reading_takes_the_read_scope_and_the_tokens_own_run(service):
    tokens = {
        "agent": service.token("agent", "agent", runs=["team/*"]),
        "append": service.token("append", "append"),
        "read": service.token("read", "read"),
        "own": service.token("own", "read", runs=["team/*"]),
        "foreign": service.token("foreign", "read", runs=["other/*"]),
    }
    assert (
        service.http.post("/v1/events", files=[EVENT, FILE], headers=bearer(tokens["read"])).status_code
        == 403
    )
    elsewhere = [("event", (None, json.dumps(loops.goal("other/a")))), FILE]
    assert (
        service.http.post("/v1/events", files=elsewhere, headers=bearer(tokens["agent"])).status_code == 403
    )
    seq = service.http.post("/v1/events", files=[EVENT, FILE], headers=bearer(tokens["agent"])).json()["seq"]

    start = f"/v1/client/events/{seq}/attachments/logs%2Fout.txt/start"
    for path in (PATH.format(seq), f"/v1/events/{seq}", start):
        found = {
            name: service.http.get(path, headers=bearer(token)).status_code for name, token in tokens.items()
        }
        assert found == {"agent": 403, "append": 403, "read": 200, "own": 200, "foreign": 403}
        assert service.http.get(path).status_code == 401
