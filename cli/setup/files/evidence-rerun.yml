# Runs the gate again after a review: an approval may clear it, and a dismissal may fail it.
# This job can write, so it must never check out or run the pull request's code.
name: Evidence rerun

on:
  workflow_run:
    workflows: [Evidence review]
    types: [completed]

permissions:
  actions: write

jobs:
  rerun-the-gate:
    if: github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: evidence-rerun-${{ github.event.workflow_run.head_sha }}
    steps:
      - name: Rerun
        shell: bash
        env:
          COMMIT: ${{ github.event.workflow_run.head_sha }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          api() {
            curl --silent --show-error --fail --request "$1" --header "Authorization: Bearer $GITHUB_TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/$2"
          }
          run=$(api GET "workflows/evidence-gate.yml/runs?event=pull_request&head_sha=$COMMIT" | jq '[.workflow_runs[].id] | max')
          if [ "$run" = null ]; then exit 0; fi
          # A run that is under way may have read the reviews already, and only one that has ended can start again.
          until [ "$(api GET "runs/$run" | jq --raw-output .status)" = completed ]; do
            api POST "runs/$run/cancel" || true
            sleep 5
          done
          api POST "runs/$run/rerun"
