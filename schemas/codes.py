"""What each reason code means. `make generate` writes docs/reference/codes.md from this.

A code that has several effects is listed under each. A policy may name any warning or note, and policies are
stored in the log, so none of those is ever taken out.
"""

from enum import Enum


class Effect(Enum):
    ERROR = "The command could not do its work."
    REFUSAL = "The event or the request is turned down, with exit 1."
    OBSTACLE = "The route `complete` is refused, and the gate fails."
    FAILURE = "The gate fails."
    ADVISORY = "The shadow score cannot pass the gate. That is permanent, unless the code says otherwise."
    WARNING = "The gate fails only if the code is denied, or under `--strict` unless it is allowed."
    NOTE = "The gate fails only if the code is denied."
    INFORMATION = "It fails no gate by itself, and cannot be denied."
    CLAIM = "An audit or an attestation lists it as shown, or as not shown."


MEANINGS: dict[Effect, dict[str, str]] = {
    Effect.ERROR: {
        "input.malformed": "An event or a document cannot be read. Nothing was written. Exit 2.",
        "usage.invalid": "The request cannot be carried out as asked. Nothing was written. Exit 2.",
        "usage.not_found": "The ledger, run, plan or entry that was named does not exist. Exit 2.",
        "auth.denied": "The token, or the database's role, does not allow this. Exit 2.",
        "ledger.tampered": (
            "The log, an attachment, a projection, a checkpoint, a proof or a timestamp was altered. Exit 3."
        ),
        "ledger.unavailable": (
            "The storage or the service cannot be used now. Retry with the same id. Exit 4."
        ),
    },
    Effect.REFUSAL: {
        "anchor.mismatch": "The authority's timestamp is for other bytes.",
        "anchor.untrusted": "The timestamp is from a signer that `--tsa-cert` does not allow.",
        "append.conflict": "The run is not at `expected_seq`. No other reason is given with it.",
        "checkpoint.not_whole": "With `--whole`: no checkpoint covers the last entry.",
        "cohort.already_registered": "A cohort of this name has other terms.",
        "hindsight.no_plan": "An outcome names no recorded plan.",
        "hindsight.outcome_known": "An N3 plan's subject already has an outcome or a result.",
        "hindsight.outcome_predates_claim": (
            "An outcome is dated before its loop was first complete, or before an unfinished loop began. An "
            "imported packet with no dates is exempt."
        ),
        "hindsight.outcome_predates_plan": "`observed_at` is before the plan's `captured_at`.",
        "hindsight.second_plan": (
            "The subject already has a draw from this policy, or an N3 plan from this policy and version "
            "whose hard gates passed."
        ),
        "id.conflict": "The `id` belongs to an event with other content or attachments.",
        "loop.closed": "The loop is complete. `loop reopen` withdraws that.",
        "loop.code_changed": "The files are no longer those of the last output.",
        "loop.out_of_order": "The event does not fit the round, or the run has no goal or has one already.",
        "loop.recorder_is_author": "The recorder is the generator or the evaluator.",
        "loop.role_overstepped": (
            "The generator declares a route or completion, or the evaluator lists `artifacts`."
        ),
        "loop.rounds_exhausted": "The policy's `max_rounds` is spent. Only reviewed outputs count.",
        "loop.self_evaluation": "The evaluator is a generator of this run.",
        "loop.simulation_undisclosed": (
            'One agent played both roles, and `independence.statement` does not say "not a complete '
            'adversarial loop".'
        ),
        "loop.unknown_finding": "A waiver names a finding that the run does not have.",
        "outcome.duplicate": "The outcome is recorded with other values, and no `--reason` amends it.",
        "outcome.later_attempt": "A later attempt's result came, and there is none for the first.",
        "outcome.no_run": "The outcome's run does not exist.",
        "outcome.not_observed": "There is no outcome to amend.",
        "outcome.plan_mismatch": "The outcome's digest or subject is not the plan's.",
        "outcome.unknown_choice": "The outcome names a choice that the plan does not list.",
        "packet.rewritten": "A packet's earlier events have changed since its last import into this run.",
        "plan.already_frozen": "The plan exists with other content.",
        "plan.inputs_mismatch": "The plan's `inputs` do not give its `input_digest`.",
        "plan.not_shadow": (
            "The plan claims authority or spend, chooses despite a failed hard gate, or names an unlisted "
            "choice."
        ),
        "push.credential": (
            "An entry quotes a credential that the policy does not hold already. Erase it with `redact "
            "--text`, or else revoke it."
        ),
        "push.prompt": (
            "A session began the run under rules 2, when a prompt became its objective and its name. Prove "
            "the change anew, from `loop start`."
        ),
        "redaction.after_checkpoint": (
            "An audit found an entry that was redacted after your checkpoint. Give `--earlier` or "
            "`--accept-redaction`."
        ),
        "redaction.changes_verdict": "The text stays, since a verdict rests on it.",
        "redaction.indelible": "The text stays, since it is in a type of entry that is never redacted.",
        "redaction.name": (
            "The text stays in a name, such as a run's or an attachment's, or in an object's key or a number."
        ),
        "redaction.needs_database": (
            "The ledger is a service, and may still hold the text. Only the hooks' files were cleaned."
        ),
        "redaction.other_file": (
            "The text stays in another database or a hard link among the hooks' files, or in a reply that "
            "waits for another ledger or a service."
        ),
        "redaction.remote_unread": "A remote could not be read, and may still hold the text.",
        "repeat.conflict": (
            "A plan, a result or an outcome is recorded already, and this repeat brings other usage or "
            "attachments."
        ),
        "shadow.already_declared": "The run has roles already.",
        "shadow.already_sealed": "The run has a suite of that name already.",
        "shadow.cycles_exhausted": (
            "A hardening cycle has no execution before it, or is beyond `--max-cycles`."
        ),
        "shadow.part_out_of_order": "A large execution's parts came out of order.",
        "shadow.reveal_too_early": "`--reveal assertions` came before the last cycle.",
        "shadow.too_ambiguous": (
            "The suites disagree more than `--max` allows. The assessment is still recorded."
        ),
        "shadow.unknown_suite": "A result or a hash fits no sealed suite, or several.",
        "signature.invalid": "The signature of a waiver or an approval does not hold.",
        "signature.unlisted_key": "The key of a waiver or an approval is not in `trust.people`.",
        "time.future": "A claimed time is more than five minutes ahead of the ledger's clock.",
        "time.out_of_order": "`occurred_at` is earlier than that of the event that it answers.",
    },
    Effect.OBSTACLE: {
        "loop.acceptance_unmet": 'An acceptance entry has `"met": false` or a failed `result`.',
        "loop.change_unknown": (
            "The output was recorded outside git, or lists too few of its files for the policy."
        ),
        "loop.check_missing": (
            "A required check was not seen on this tree, ran as another command, was compared with another "
            "base, or ran beside a protected file that git ignores."
        ),
        "loop.check_unclear": (
            "Under a policy: a check exited 0 but its output says otherwise, and no reviewer has settled "
            "that."
        ),
        "loop.evaluation_stale": "Every review is of another output, or under a policy of other code.",
        "loop.failed_check": (
            "A check failed or did not run. An observed failure stands until that check passes on an "
            "output's code."
        ),
        "loop.incomplete_evidence": (
            "The summary, the artifacts, either side's checks or `acceptance` is empty. An observed check "
            "counts as the generator's."
        ),
        "loop.missing_evidence": "A `missing_evidence` finding stands.",
        "loop.not_adversarial": (
            "Roles were simulated, subagent tools were unavailable, or `complete_adversarial_loop` is false."
        ),
        "loop.policy_changed": (
            "The change edits the policy or its evaluator (a file in `review.command`, or a subagent's "
            "definition), and no person has approved it."
        ),
        "loop.protected_changed": "No reviewer has settled an edit to a protected file.",
        "loop.review_unobserved": (
            "The ledger saw no review by the policy's `command` or `agents`. Code by the main agent always "
            "needs one."
        ),
        "loop.review_unreadable": (
            "An observed evaluator failed, and none has succeeded since. Or more were lost than answered."
        ),
        "loop.tests_changed": (
            "Tests of the base are gone, skipped or failing in another way, and no reviewer has settled that."
        ),
        "loop.tree_contested": (
            "Another run's finding stands against this code, or a required check failed on it there and has "
            "not run here."
        ),
        "loop.unresolved_findings": (
            "A `blocking` or `important` finding stands, or under a policy an objection."
        ),
    },
    Effect.FAILURE: {
        "gate.approval_spent": (
            "This edit to the policy was merged since its approval, and undone. Update the branch, and "
            "approve it again."
        ),
        "gate.base_differs": "The change was reviewed, but its review does not reach this base.",
        "gate.code_changed": "The code has changed since it was reviewed or scored.",
        "gate.ledger_committed": "The change commits `evidence.db`, which reviews leave out.",
        "gate.no_evidence": "Nothing of the change was reviewed.",
        "gate.no_policy": "The base has no policy. An administrator merges the first one.",
        "gate.nothing_to_judge": "The run has neither a loop nor sealed tests.",
        "gate.revision_unknown": "With `--worktree`: the run recorded no tree to compare.",
        "gate.uncommitted": "A tracked file differs from `HEAD`. From `push`, this only informs.",
        "loop.not_complete": "The loop is active or blocked.",
        "shadow.above_threshold": "The score is above `--max-shadow`.",
        "shadow.conformance_too_low": "The run's conformance level is below `--min-conformance`.",
        "shadow.no_score": "No sealed test has been executed.",
        "shadow.stale": (
            "The score is not of the last output. If either lacks a revision, that means that the output "
            "came later."
        ),
    },
    Effect.ADVISORY: {
        "shadow.control_failed": (
            "In the latest execution, a test passed although it was altered to fail. A later execution can "
            "clear this."
        ),
        "shadow.escalated_into_seal_family": (
            "A seal author shares a family with an implementer who came after the first execution."
        ),
        "shadow.reported_advisory": "An imported report calls itself advisory.",
        "shadow.reviewer_shares_family": "A reviewer shares a family with the one whom it reviews.",
        "shadow.seal_broken": (
            "A suite's hash has changed, a commit holds the suite, or someone ran `shadow flag seal-broken`."
        ),
        "shadow.seal_exposed": (
            "The work went on after the tests had run in the implementer's own folder (`legacy` isolation)."
        ),
        "shadow.spec_truncated": (
            "Someone ran `shadow flag spec-truncated`, or an imported report says the same."
        ),
        "shadow.specifier_shares_family": "The specifier shares a family with the implementer.",
        "shadow.suite_not_executed": (
            "A suite of the latest execution is empty or absent, or did not load or finish. A later "
            "execution can clear this."
        ),
        "shadow.unknown_independence": (
            "A seal author's or implementer's family is unknown, or no roles are declared yet."
        ),
        "shadow.weak_independence": "A seal author shares a family with the implementer.",
    },
    Effect.WARNING: {
        "gate.other_run_failed": (
            "With `--base`: another run of this code is unfinished, or failed sealed tests."
        ),
        "loop.artifact_missing": (
            "An artifact's path does not exist, and was not deleted. Without a policy it is a note."
        ),
        "loop.check_flaky": (
            "A check both failed and passed on this tree, in any run. Without a policy it is a note."
        ),
        "loop.check_stale": "An observed check ran on other code than the last output.",
        "loop.check_unclear": (
            "A result is unclear, or an observed check's command changed. Output that belies exit 0 gives "
            "this too, as a note without a policy."
        ),
        "loop.finding_dropped": (
            "Without a policy: a serious finding is gone although the output did not change, or came back as"
            " residual risk."
        ),
        "loop.nothing_changed": "The output is its base. Without a policy it is a note.",
        "loop.objection_unread": "Without a policy: an evaluation with no serious finding seems to object.",
        "loop.same_family": (
            "The generator and the evaluator share a model family. For a subagent that hooks saw, it is a "
            "note."
        ),
        "loop.stalled": (
            "Three rounds had one tree, or three reviews left one finding standing. Without a policy it is a"
            " note."
        ),
        "loop.unattributed": "A generator or an evaluator has no actor id.",
        "packet.loose_form": (
            "A packet lacks `independence` or `recorder`, has a bare-string finding or check, or "
            "`codex_goal_used` is not true."
        ),
        "shadow.ambiguity_incomplete": "The assessment of ambiguity has no assertion of one of the suites.",
        "shadow.cycles_exhausted": "The code was scored more often than `--max-cycles` allows.",
        "shadow.false_report": "An imported report disagrees with its own fields.",
        "shadow.seal_reused": "The same seal was executed in another run.",
        "shadow.tests_unlisted": "The seal lists no tests, so a subset could pass for the whole.",
        "shadow.unknown_independence": (
            "The family of a specifier, a reviewer or an undeclared author is unknown. The first two rule out"
            " level 4."
        ),
        "shadow.unlisted_failure": "A test failed that the list you gave leaves out.",
    },
    Effect.NOTE: {
        "loop.already_failing": "A test fails in the same way on the base.",
        "loop.base_not_run": "The base's tests gave no whole result, so a reviewer must look for lost ones.",
        "loop.evaluation_stale": "One of the evaluators saw other code than the last output.",
        "loop.finding_dismissed": "An evaluator settled a finding with no change to the code.",
        "loop.review_unfinished": "An evaluator started, and has not answered.",
        "loop.tests_changed": "Tests of the base are gone or changed, and a person's approval settles that.",
        "loop.tree_contested": (
            "Another run's finding stands against this code, but there is no policy, or the change needs no "
            "loop."
        ),
        "shadow.specifier_wrote_seal": (
            "The specifier shares a family with a seal author. That can only make the score look worse."
        ),
    },
    Effect.INFORMATION: {
        "gate.approval_ignored": "A review on GitHub does not count as an approval.",
        "gate.bot_ignored": "A commit is not shown to be the bot's, or edits a file outside the bot's paths.",
        "gate.checks_not_run": "The evidence or `--setup` failed, so the gate ran no check.",
        "gate.evidence_unreadable": "Some published evidence cannot be read, and was ignored.",
        "gate.unlisted_signer": (
            "Evidence is signed by a key that is not in `trust.signers`, so it does not count."
        ),
        "hindsight.frozen_late": "An N3 plan's timing is `declared` or `hindsight`.",
        "hook.failed": "The agent is sent back once, since the ledger could not judge its stop.",
        "hook.left_elsewhere": (
            "The agent is sent back for unproven work on another branch, in another worktree or in the stash."
        ),
        "hook.not_fetched": (
            "The agent is sent back, since a partial clone lacks files of the base. The message says how to "
            "fetch them."
        ),
        "import.skipped": "The file only accompanies others, as a WorkUnit does.",
        "outcome.contradicts_result": "The outcome and the first attempt's result disagree.",
        "outcome.untraced": "A revert or a fix cannot be traced to a run.",
        "plan.gates_broken": "An AVE-core plan chooses although its inputs fail a hard gate.",
        "plan.no_subject": "An N3 plan has neither `inputs` nor `work_unit_id`, as when it is imported.",
        "plan.not_reproducible": (
            "From `replay` and `plan show`: an AVE-core plan does not follow from its inputs."
        ),
        "redaction.in_run": "An entry of this run was redacted.",
        "replay.settled_differently": (
            "This release gives a model another family, or a text another reading, than the stored one. Only"
            " a checkpoint tells that from a forgery."
        ),
        "shadow.link_unsealed": "From `shadow seal`: a link leads to a folder outside the suite.",
        "shadow.needs_person": "Sealed tests still fail, and no hardening cycle is left.",
        "shadow.skipped_on_base": "The score leaves out tests that the seal's base does not run either.",
        "shadow.suites_share_family": "One family wrote every suite, so their agreement shows nothing.",
        "shadow.within_reach": (
            "From `shadow seal`: the suite or the ledger lies inside the implementer's repository."
        ),
        "time.clock_behind": "The ledger's clock stepped back.",
        "time.future": "From an audit: an entry is dated ahead of the auditor's clock.",
    },
    Effect.CLAIM: {
        "claim.attachments": "Each attachment that was not erased is there, and is unchanged.",
        "claim.attestation": (
            "The attestation left nothing out. `verify --attestation FILE` on the whole log shows it."
        ),
        "claim.chain": "The log is self-consistent.",
        "claim.checkpoint": "Nothing up to the checkpoint's last entry has changed.",
        "claim.complete": (
            "The attestation left nothing out. Its file alone never shows that: see `claim.attestation`."
        ),
        "claim.later": "Nothing was recorded after the attestation. Only a newer one can show that.",
        "claim.policy": (
            "The run meets your policy, and not only the one that it recorded. That takes `--policy`."
        ),
        "claim.projections": "The stored verdicts follow from the log.",
        "claim.redactions": "Each redaction only erased the text that it names.",
        "claim.refusals": "The rules made every refusal.",
        "claim.rules": (
            "The rules admit every event. In an attestation, refusals, plans and outcomes are checked "
            "against their hashes only."
        ),
        "claim.score": (
            "The shadow score follows from the tests' results. Without `attest --with-sealed`, it is the "
            "signer's word."
        ),
        "claim.signature": "This key signed the attestation's entries.",
        "claim.timestamps": "The entries existed by the time that an outside authority gives.",
    },
}

# Stored policies may name these. They fail the gate anyway, whether they are denied or allowed.
_TOLERATED = ("shadow.reviewer_shares_family", "shadow.spec_truncated", "shadow.specifier_shares_family")
DENIABLE = tuple(sorted({*MEANINGS[Effect.WARNING], *MEANINGS[Effect.NOTE], *_TOLERATED}))
"""The codes that a policy, `--allow` and `--deny` can name."""
