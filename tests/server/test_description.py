"""The OpenAPI description, and requests generated from it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from evidence_ledger.ledger.remote.releases import HEADER, RELEASE
from support import loops, plans, shadow
from support.postgres import shared_server
from support.service import serving

# A fifth of so short a run would go to the garbage collector.
SCHEMATHESIS = "import gc; gc.disable(); from schemathesis.cli import schemathesis; schemathesis()"


def test_every_route_is_described(service):
    answer = service.http.get("/openapi.json")
    description = answer.json()
    for kind, name in set(re.findall(r'"#/components/(\w+)/([^"]+)"', answer.text)):
        assert name in description["components"][kind]
    for path, operations in description["paths"].items():
        if not path.startswith("/v1/client/"):
            assert all(operation.get("description") for operation in operations.values()), path


@pytest.mark.slow
def test_the_types_that_openapi_typescript_generates_accept_minimal_events(service, tmp_path):
    if not shutil.which("openapi-typescript"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("openapi-typescript is not installed")
    minimal = {"type": "goal.created", "run": "minimal", "data": {"objective": "Users can search"}}
    events = [minimal, *loops.complete_loop(), *shadow.scored_run(failed=1), plans.frozen()]
    service.http.post("/v1/events/batch", json=events).raise_for_status()
    (tmp_path / "openapi.json").write_text(service.http.get("/openapi.json").text)
    (tmp_path / "client.ts").write_text(
        f"""import type {{ components }} from "./api";
        type Schemas = components["schemas"];
        const events: Schemas["Event"][] = {json.dumps(events)};
        const own: Schemas["CustomEvent"] = {{ type: "x.tool.called", run: "r", data: {{ tool: "grep" }} }};
        const terms: Schemas["PostedTerms"] = {{ deny: ["loop.same_family"], policy: {{}} }};
        // @ts-expect-error
        const aimless: Schemas["Event"] = {{ type: "goal.created", run: "r", data: {{}} }};
        """
    )
    for command in (
        "openapi-typescript openapi.json -o api.ts",
        "tsc --strict --noEmit --skipLibCheck client.ts",
    ):
        done = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_generated_requests_get_no_server_error_and_answers_match_their_schemas(shell, tmp_path, cache):
    tables = str(cache.mkdir("hypothesis"))  # of Unicode, which are slow to make. No examples are kept.
    with serving(shared_server().new_schema()) as service:
        service.ledger.append_many([*loops.complete_loop(), *shadow.scored_run(failed=1), plans.frozen()])
        token = service.token("fuzz", "read", "append")
        options = (
            "--checks not_a_server_error,response_schema_conformance,status_code_conformance "
            "--phases examples,fuzzing --max-examples 3 --seed 1 --generation-database none "
            "--suppress-health-check all --exclude-path /report --request-timeout 40"
        )
        command = [sys.executable, "-c", SCHEMATHESIS, "run", f"{service.url}/openapi.json", *options.split()]
        done = subprocess.run(
            [*command, "--header", f"Authorization: Bearer {token}", "--header", f"{HEADER}: {RELEASE}"],
            cwd=tmp_path,
            env={**shell.environment(), "NO_PROXY": "127.0.0.1", "HYPOTHESIS_STORAGE_DIRECTORY": tables},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert service.ledger.replay().entries > 8
