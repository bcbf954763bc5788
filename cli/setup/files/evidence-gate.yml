# Fails a pull request unless its evidence, which `evidence-ledger push` published, meets the base's evidence.toml.
# Make the job a required check. A pull request can edit this file, so require a code owner's review of .github/.
name: Evidence gate

on:
  pull_request:
    # `edited` is how a change of base arrives. Give the job no `if`: GitHub takes a skipped job for a pass.
    types: [opened, synchronize, reopened, edited]
  merge_group:

permissions:
  contents: read
  pull-requests: read

jobs:
  evidence-gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash # with pipefail, so that tee cannot hide a failure
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        env:
          # A pip requirement that pins evidence-ledger, such as git+URL@COMMIT. A fork gets no repository variable.
          PACKAGE: ""
        run: |
          python -m venv "$RUNNER_TEMP/gate"
          "$RUNNER_TEMP/gate/bin/pip" install --quiet "${PACKAGE:?pin evidence-ledger under PACKAGE in this workflow}"

      # Add the tools that the policy's checks need here, such as Node or Go. No step before the gate may run the
      # pull request's code, which could replace the gate. So install the project itself in SETUP, below.

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
          fetch-depth: 0 # the gate needs the merge base

      - name: Gate
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
          GITHUB_TOKEN: ${{ github.token }}
          SETUP: "" # runs once the evidence holds, before the checks. For example: pip install -e . pytest
        run: |
          "$RUNNER_TEMP/gate/bin/evidence-ledger" gate --base "$BASE" --remote origin --github \
            --run-checks --setup "$SETUP" --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
