"""A mock of GitHub over a bare repository, on a loopback port of its own. Its answers are synthetic.

It follows GitHub's REST documentation: paging by the Link header, errors as JSON, and at most 250 commits.
As public reports say that GitHub can, it moves approvals to the commit that a force push brought.
"""

import json
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.git import Repository

REPOSITORY, READER = "example/project", {"contents": "read", "pull-requests": "read"}
FORK = "visitor/project"
_ROOT = re.compile(f"/api/v3/(?:repos/{REPOSITORY}|repositories/7|repos/{FORK}(?=/activity))/(.*)")


def identity(author, committer=None):
    """The environment in which git commits as these accounts."""
    roles = {"AUTHOR": author, "COMMITTER": committer or author}
    names = {f"GIT_{role}_NAME": login for role, login in roles.items()}
    return names | {f"GIT_{role}_EMAIL": f"{login}@users.example.invalid" for role, login in roles.items()}


def _account(email):
    login, _, host = email.partition("@")
    return {"login": login} if host == "users.example.invalid" else None


class Pull:
    def __init__(self, hub, branch, by, base, source):
        self.hub, self.branch, self.by, self.base, self.source = hub, branch, by, base, source
        self.number, self.reviews, self.events = len(hub.pulls) + 1, [], []
        self.head = self.merged_at = self._commits = None
        self.landed, self.pushes = [], []

    def sync(self, by=None):
        """Notices a push, by default the opener's. Returns whether there was one."""
        old, ref = self.head, f"refs/pull/{self.number}/head"
        if self.merged_at or old == (new := self.source.git("rev-parse", f"refs/heads/{self.branch}")):
            return False
        self.hub.remote.git("fetch", "-q", self.source.root, f"+refs/heads/{self.branch}:{ref}")
        self.head = new
        is_forced = old and self.hub.remote.git("rev-list", "-1", old, f"^{new}")
        kind = "force_push" if is_forced else "push" if old else "branch_creation"
        ends = {"before": old or "0" * 40, "after": new}
        self.pushes.append({"activity_type": kind, "actor": {"login": by or self.by}, **ends})
        if is_forced:
            self.events.append({"event": "head_ref_force_pushed", "created_at": self.hub.now()})
            for review in self.reviews:
                review["commit_id"] = new if review["state"] == "APPROVED" else review["commit_id"]
        self.hub.on_event(self, "pull_request", "synchronize" if old else "opened")
        return True

    def review(self, by, state="APPROVED"):
        self.sync()
        when = {} if state == "PENDING" else {"submitted_at": self.hub.now()}
        who = {"user": {"login": by}, "author_association": "NONE" if by in self.hub.strangers else "MEMBER"}
        self.reviews.append({**who, "state": state, "commit_id": self.head, **when})
        self.hub.on_event(self, "pull_request_review", "submitted")

    def dismiss(self):
        self.reviews[-1]["state"] = "DISMISSED"
        self.events.append({"event": "review_dismissed", "created_at": self.hub.now()})
        self.hub.on_event(self, "pull_request_review", "dismissed")

    def retarget(self, base):
        self.base = base
        self.events.append({"event": "base_ref_changed", "created_at": self.hub.now()})
        self.hub.on_event(self, "pull_request", "edited")

    def update_branch(self, by):
        self.sync()
        with self.hub.button(self.head, f"refs/heads/{self.branch}", by, self.source) as git:
            git("merge", "-q", "--no-ff", "-m", "Update branch", f"origin/{self.base}")
        self.sync(by)

    def merge(self, method="squash", onto=None, ref=None):
        """Returns the new commit. With `ref`, that is a merge queue's, and the base stays."""
        self.sync()
        commits, onto = self.commits(), onto or self.hub.remote.git("rev-parse", self.base)
        with self.hub.button(onto, ref or f"refs/heads/{self.base}", self.by) as git:
            if method == "rebase":
                git("cherry-pick", f"HEAD..{self.head}")
            else:
                git("merge", "-q", "--no-commit", "--squash" if method == "squash" else "--no-ff", self.head)
                git("commit", "-q", "-m", f"{self.branch} (#{self.number})")
            self.landed = git("rev-list", "--first-parent", f"{onto}..HEAD").split()
        self._commits = commits
        self.merged_at = None if ref else self.hub.now()
        if not ref:
            self.hub.on_push(self.base, onto)
        return self.landed[0]

    def enqueue(self, onto=None):
        """Returns the event of its merge group."""
        onto = onto or self.hub.remote.git("rev-parse", self.base)
        ref = f"refs/heads/gh-readonly-queue/{self.base}/pr-{self.number}-{onto}"
        group = {"head_ref": ref, "head_sha": self.merge(onto=onto, ref=ref), "base_sha": onto}
        return {"action": "checks_requested", "merge_group": group | {"base_ref": f"refs/heads/{self.base}"}}

    def event(self, action="synchronize"):
        self.sync()
        return {"action": action, "number": self.number, "pull_request": self.json()}

    def json(self):
        home = {"full_name": REPOSITORY, "private": self.hub.is_private}
        source = home if self.source is self.hub.remote else home | {"full_name": FORK}
        ends = {
            "base": {"ref": self.base, "repo": home},
            "head": {"ref": self.branch, "sha": self.head, "repo": source},
        }
        return {"number": self.number, "user": {"login": self.by}, "merged_at": self.merged_at, **ends}

    def commits(self):
        if self.merged_at:
            return self._commits
        listed = self.hub.remote.git("log", "--reverse", "--format=%H %ae %ce", f"{self.base}..{self.head}")
        return [
            {
                "sha": sha,
                "commit": {"verification": {"verified": sha in self.hub.verified}},
                "author": _account(author),
                "committer": _account(committer),
            }
            for sha, author, committer in map(str.split, listed.splitlines()[: self.hub.most_commits])
        ]


class GitHub:
    def __init__(self, remote):
        self.remote, self.pulls, self.verified, self.requests = remote, [], set(), []
        self.page_size, self.most_commits, self.tokens, self.faults = 2, 250, {}, {}
        self.is_private, self.strangers, self._ticks = False, set(), count()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/v3"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def now(self):
        return f"{datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=next(self._ticks)):%Y-%m-%dT%H:%M:%SZ}"

    def open(self, branch, by, base="main", fork=None):
        self.pulls.append(pull := Pull(self, branch, by, base, fork or self.remote))
        pull.sync()
        return pull

    def on_event(self, pull, name, action):
        """Where Actions would start a workflow."""

    def on_push(self, branch, before):
        """The same, once a pull request is merged."""

    def commit_as(self, bot, branch, files):
        """As an app commits through the API: GitHub is the committer, and signs."""
        start = self.remote.git("rev-parse", "--verify", "-q", f"refs/heads/{branch}", check=False) or "main"
        with self.button(start, f"refs/heads/{branch}", bot) as git:
            for name, text in files.items():
                self._desk.write(name, text)
            git("add", "--all")
            git("commit", "-q", "-m", "Bump a dependency")

    @contextmanager
    def button(self, start, ref, by, target=None):
        self._desk = desk = Repository.init(self.remote.root.with_name("github-desk"))
        refs = ("+refs/heads/*:refs/remotes/origin/*", "+refs/pull/*:refs/pull/*")
        desk.git("fetch", "-q", self.remote.root, *refs)
        desk.git("switch", "-q", "--detach", self.remote.git("rev-parse", start))
        desk.env = identity(by, "web-flow")
        yield desk.git
        self.verified.add(desk.git("rev-parse", "HEAD"))
        desk.git("push", "-q", (target or self.remote).root, f"HEAD:{ref}")

    def environment(self, event=None, permissions=READER):
        """What Actions gives a step."""
        self.tokens[token := f"synthetic-{len(self.tokens)}"] = permissions
        path = self.remote.root.with_name(f"event-{token}.json")
        path.write_text(json.dumps(event))
        names = {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": token}
        return names | {"no_proxy": "127.0.0.1"} | ({"GITHUB_EVENT_PATH": str(path)} if event else {})

    def answer(self, method, path, query, permissions):
        if found := re.fullmatch(r"collaborators/(.*)/permission", path):  # any token may ask
            return 200, {"permission": "read" if found[1] in self.strangers else "write"}
        if not (method == "GET" and permissions.get("contents" if path == "activity" else "pull-requests")):
            return 403, {"message": "Resource not accessible by integration"}
        if path == "activity":
            pushes = [it for pull in self.pulls if pull.branch == query["ref"] for it in pull.pushes]
            return 200, [it for it in pushes[::-1] if it["actor"]["login"].lower() == query["actor"]]
        if (path, query.get("state")) == ("pulls", "open"):
            return 200, [it.json() for it in self.pulls if it.base == query["base"] and not it.merged_at]
        if found := re.fullmatch(r"commits/(\w+)/pulls", path):
            return 200, [pull.json() for pull in self.pulls if found[1] in pull.landed]
        found = re.fullmatch(r"(pulls|issues)/(\d+)(.*)", path)
        for pull in self.pulls if found else ():
            parts = {"pulls": pull.json, "pulls/commits": pull.commits}
            parts |= {"pulls/reviews": pull.reviews.copy, "issues/events": pull.events.copy}
            if pull.number == int(found[2]) and found[1] + found[3] in parts:
                return 200, parts[found[1] + found[3]]()
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, url = self.server.hub, urlsplit(self.path)
        hub.requests.append(self.path)
        found, query = _ROOT.fullmatch(url.path), dict(parse_qsl(url.query))
        permissions = hub.tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        if fault := next((it for pattern, it in hub.faults.items() if re.search(pattern, self.path)), None):
            return self._send(*fault)
        if permissions is None:
            return self._send(401, {"message": "Bad credentials"})
        if not found or (hub.is_private and FORK in url.path):
            return self._send(404, {"message": "Not Found"})
        status, body = hub.answer(self.command, found[1], query, permissions)
        if not isinstance(body, list):
            return self._send(status, body)
        size, page = min(int(query.get("per_page", 30)), hub.page_size), int(query.get("page", 1))
        pages = {"prev": page - 1, "next": page + 1 if page * size < len(body) else 0}
        rest = {name: value for name, value in query.items() if name != "page"}
        at = f"{hub.url}/repositories/7/{found[1]}?{urlencode(rest | {'per_page': size})}&page="
        links = ", ".join(f'<{at}{number}>; rel="{name}"' for name, number in pages.items() if number)
        return self._send(status, body[(page - 1) * size : page * size], {"Link": links} if links else {})

    do_POST = do_GET  # noqa: N815

    def _send(self, status, body, headers=()):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
