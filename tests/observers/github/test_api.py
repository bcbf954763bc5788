"""Against the mock. GitHub itself is never asked."""

import re

import pytest

from evidence_ledger import Unavailable, UsageError
from evidence_ledger.observers.github import api
from support.git import Repository
from support.github import GitHub


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    made = Repository.init(tmp_path_factory.mktemp("github") / "remote")
    made.commit()
    made.git("switch", "-q", "-c", "work")
    for _ in range(3):
        made.commit()
    return made


@pytest.fixture
def hub(remote, monkeypatch):
    with GitHub(remote) as hub:
        hub.open("work", "Writer").review("lead")
        for name, value in hub.environment().items():
            monkeypatch.setenv(name, value)
        yield hub


def read():
    client = api.Api()
    return client.whole(client.pull(1))


def test_every_page_is_read_and_a_draft_or_a_deleted_account_is_passed_over(hub):
    (pull,) = hub.pulls
    for state in ("COMMENTED", "PENDING", "COMMENTED", "APPROVED", "CHANGES_REQUESTED"):
        pull.review("Lead", state)
    pull.reviews[-2]["user"] = None
    found = read()
    assert (found.opener, len(found.commits), found.commits[0].author) == ("writer", 3, None)
    assert [(each.by, each.state[:3]) for each in found.reviews] == [
        ("lead", state) for state in ("APP", "COM", "COM", "CHA")
    ]


def test_pushes_are_read_where_the_branch_is_unless_that_is_a_private_fork(hub, remote):
    own, fork = hub.pulls[0], hub.open("work", "visitor", fork=Repository(remote.root))
    own.pushes += [own.pushes[0] | {"activity_type": "pr_merge", "after": "a" * 40}]
    client, first = api.Api(), [("0" * 40, own.head)]
    assert client.pushes(client.pull(fork.number), "visitor") == first
    assert "/repos/visitor/project/activity" in hub.requests[-1]
    hub.is_private = True
    assert client.pushes(client.pull(fork.number), "visitor") == []
    assert client.pushes(client.pull(own.number), "writer") == first


@pytest.mark.parametrize(
    "fault", [(500, b""), (401, b""), (403, {"message": "You have exceeded a secondary rate limit."})]
)
def test_a_failure_is_not_taken_for_access_or_pushes_that_are_withheld(hub, fault):
    hub.faults["permission|activity"], client = fault, api.Api()
    with pytest.raises(Unavailable):
        client.permission("lead")
    with pytest.raises(Unavailable):
        client.pushes(client.pull(1), "lead")


@pytest.mark.parametrize(
    ("path", "fault", "said"),
    [
        ("pulls/1$", (401, {"message": "Bad credentials"}), "401: Bad credentials"),
        ("pulls/1$", (404, {"message": "Not Found"}), "pull-requests: read"),
        (
            "reviews",
            (403, {"message": "API rate limit exceeded"}, {"x-ratelimit-remaining": 0}),
            "Try again later",
        ),
        ("commits.*&page=2", (502, b"<html>"), "502"),
        ("events", (200, b"<html>"), "cannot read"),
        ("events", (200, {"message": "no list"}), "cannot read"),
        ("events", (200, b'[{"event": "\xff"}]'), "cannot read"),
        ("events", (200, b"[", {"Content-Length": 900}), "cannot read"),
        ("reviews", (200, [{"user": None, "state": "APPROVED", "commit_id": "--all"}]), "commit_id"),
        ("pulls/1$", (301, {"message": "Moved Permanently"}, {"Location": "/elsewhere"}), "present name"),
        ("reviews", (200, [], {"Link": '<HOST/elsewhere>; rel="next"'}), "outside"),
        ("reviews", (200, [], {"Link": '<HOST/api/v3/reviews>; rel="next"'}), "more than 3 pages"),
    ],
)
def test_an_answer_that_is_not_whole_is_never_taken_for_none(hub, monkeypatch, path, fault, said):
    monkeypatch.setattr(api, "MAX_PAGES", 3)
    for headers in fault[2:]:
        headers |= {
            name: str(it).replace("HOST", hub.url.removesuffix("/api/v3")) for name, it in headers.items()
        }
    hub.faults[path] = fault
    with pytest.raises(Unavailable, match=re.escape(said)) as raised:
        read()
    assert "synthetic-" not in str(raised.value)
    assert "/elsewhere" not in hub.requests


@pytest.mark.parametrize("name", ["GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN"])
@pytest.mark.parametrize("value", ["", "secret\nword"])
def test_nothing_has_a_default_and_no_value_is_quoted(hub, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=f"{name} (is not set|has the wrong form)") as raised:
        read()
    assert "secret" not in str(raised.value)
    assert hub.requests == []
