# Runs the gate again after a review, or an edit to the base's policy. Either may clear it, or fail it.
# This job can write, so it must never check out or run the pull request's code.
name: Evidence rerun

on:
  workflow_run:
    workflows: [Evidence review]
    types: [completed]
  push:
    branches: ["**"]
    paths: [evidence.toml]

permissions:
  actions: write
  pull-requests: read

jobs:
  rerun-the-gate:
    if: github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: evidence-rerun-${{ github.event.workflow_run.head_sha || github.ref }}
    steps:
      - name: Rerun
        shell: bash
        env:
          BRANCH: ${{ github.ref_name }}
          COMMIT: ${{ github.event.workflow_run.head_sha }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          api() {
            curl --silent --show-error --fail --request "$1" --header "Authorization: Bearer $GITHUB_TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$2"
          }
          commits=$COMMIT
          if [ -z "$COMMIT" ]; then
            base=$(jq --null-input --raw-output 'env.BRANCH | @uri')
            for ((page = 1; ; page++)); do
              more=$(api GET "pulls?state=open&base=$base&per_page=100&page=$page" | jq --raw-output '.[].head.sha')
              if [ -z "$more" ]; then break; fi
              commits="$commits $more"
            done
          fi
          status=0
          for commit in $commits; do
            run=$(api GET "actions/workflows/evidence-gate.yml/runs?event=pull_request&head_sha=$commit" | jq '[.workflow_runs[].id] | max')
            if [ "$run" = null ]; then continue; fi
            # A run that is under way may have read the old state already, and only one that has ended can start again.
            until [ "$(api GET "actions/runs/$run" | jq --raw-output .status)" = completed ]; do
              api POST "actions/runs/$run/cancel" || true
              sleep 5
            done
            # GitHub refuses this for a run that is over 30 days old.
            if ! api POST "actions/runs/$run/rerun"; then
              echo "::error::The gate did not run again for $commit. Close its pull request, and reopen it."
              status=1
            fi
          done
          exit $status
