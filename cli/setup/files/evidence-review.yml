# A review starts no new run of the gate. This notes the review, and evidence-rerun.yml does the rest, since the
# token here cannot start a run for a fork's pull request.
name: Evidence review

on:
  pull_request_review:
    types: [submitted, dismissed]

permissions: {}

jobs:
  note-the-review:
    if: github.event.review.state != 'commented'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The gate will run again."
