# Save as .github/workflows/evidence-gate.yml. It needs:
#   - a protected branch `evidence` that holds evidence.jsonl, the output of `evidence-ledger export`
#   - a repository variable EVIDENCE_LEDGER_PACKAGE: a pip requirement that pins evidence-ledger
#   - runs that are named after their pull request's branch
name: Evidence gate

# Unlike pull_request, this runs the workflow as it is before the pull request, which therefore cannot edit it.
# It has this repository's token: never add a step that builds, installs or runs anything under code/.
on:
  pull_request_target:

permissions:
  contents: read

jobs:
  evidence-gate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    defaults:
      run:
        shell: bash # with pipefail, so that tee cannot hide a failure
    env:
      EVIDENCE_LEDGER: ${{ github.workspace }}/restored/evidence.db
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        env:
          PACKAGE: ${{ vars.EVIDENCE_LEDGER_PACKAGE }}
        run: pip install "$PACKAGE"

      - name: Fetch the ledger
        uses: actions/checkout@v5
        with:
          ref: refs/heads/evidence
          path: ledger
          persist-credentials: false

      - name: Fetch the pull request's own commit, not its merge
        uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: code
          persist-credentials: false

      - name: Replay
        run: |
          evidence-ledger restore ledger/evidence.jsonl
          evidence-ledger replay

      - name: Gate
        working-directory: code
        env:
          EVIDENCE_LEDGER_RUN: ${{ github.head_ref }}
        run: evidence-ledger gate --worktree --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
