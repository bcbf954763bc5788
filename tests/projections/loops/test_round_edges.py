"""What a round needs before it ends, and who may say so, on synthetic events."""

import pytest

from evidence_ledger.projections.policy.changes import EMPTY
from support.loops import codes, event, findings, goal, output, route
from support.memory import Memory, change, moment
from support.policy import digest, made, ran, said, seen, start

CHECKED = {"checks": {"tests": ["pytest"]}}
OBSERVED = {"review": {"observed": True}}
SIMULATED = {"roles_simulated": True, "statement": "This was not a complete adversarial loop."}
OUT_OF_ORDER = ["loop.out_of_order"]
LEAKS = {"blocking": ["Leaks"]}


def by_command(*command):
    sent = seen("a", agent=None)
    sent["data"]["observed"]["command"] = list(command)
    return sent


@pytest.mark.parametrize(
    ("policy", "history", "expected"),
    [
        (OBSERVED, [], OUT_OF_ORDER),
        (OBSERVED, [made("a"), said(), seen("a")], []),
        (OBSERVED, [made("a"), seen("b")], ["loop.evaluation_stale"]),
        (OBSERVED, [made("a", change="b"), seen("a")], ["loop.evaluation_stale"]),
        (OBSERVED, [made("a"), seen("a"), made("b"), said()], ["loop.review_unobserved"]),
        (OBSERVED, [made("a"), by_command()], ["loop.review_unobserved"]),
        ({"review": {"observed": True, "command": ["x"]}}, [made("a"), by_command("x")], []),
        (
            {"review": {"observed": True, "command": ["x"]}},
            [made("a"), by_command("y")],
            ["loop.review_unobserved"],
        ),
        ({}, [made("a"), said(tree="b"), said(tree="a")], []),
        ({}, [made("a"), made("b", by_main_agent=True), made("c"), said()], ["loop.review_unobserved"]),
        ({}, [made("a"), seen("a", unreadable="Crashed")], [*OUT_OF_ORDER, "loop.review_unreadable"]),
        ({}, [made("a"), seen("a", unreadable="Crashed"), seen("a")], []),
        ({}, [made("a"), seen("a", unreadable="Crashed"), seen("b")], ["loop.review_unreadable"]),
        (
            {},
            [made("a"), seen("a", unreadable="Crashed", **LEAKS), seen("a")],
            ["loop.unresolved_findings"],
        ),
    ],
)
def test_a_review_counts_if_it_is_readable_of_this_output_and_by_the_policys_reviewer(
    policy, history, expected
):
    assert Memory(start(**policy), *history).lacks() == expected


def test_a_review_that_failed_settles_nothing():
    broken = seen("a", unreadable="Crashed", resolved=["F1"], important=["Slow"])
    assert Memory(start(), made("a"), said(**LEAKS), broken).fates() == {"F1": "standing", "F2": "standing"}


@pytest.mark.parametrize("review", [said(tree="b"), seen("b")])
def test_an_output_with_no_tree_has_no_stale_review(review):
    assert Memory(goal(), output(revision="v1"), review).lacks(policy={}) == []


def test_only_an_observed_review_may_come_after_the_route_and_it_gives_no_new_turn():
    assert Memory(start()).refuses(seen("a")) == OUT_OF_ORDER
    memory = Memory(start(), made("a"), said(), route("continue"))
    assert memory.refuses(said()) == OUT_OF_ORDER
    assert memory.add(seen("a")).refuses(route("complete")) == OUT_OF_ORDER


def test_an_output_that_hides_its_files_fails_only_where_files_matter():
    memory = Memory(goal(), output(), said())
    assert memory.lacks(policy={}) == []
    assert memory.lacks(policy={"review": {"protected": ["tests/**"]}}) == ["loop.change_unknown"]


def test_an_abridged_change_is_believed_only_under_the_policy_that_abridged_it():
    abridged = made("a")
    abridged["data"]["git_change"]["unlisted"] = 1
    memory = Memory(start(), abridged, said())
    assert memory.lacks() == memory.lacks(policy={"gate": {"allow": ["x"]}}, change=change("a")) == []
    assert memory.lacks(policy={"review": {"protected": ["tests/**"]}}) == ["loop.change_unknown"]


@pytest.mark.parametrize(
    ("word", "given", "is_adopted"),
    [("a", {}, True), ("b", {}, False), ("a", {"policy": {"gate": {"allow": ["x"]}}}, False)],
)
def test_a_run_adopts_only_the_very_edit_that_brought_its_policy(word, given, is_adopted):
    first = start()
    first["data"]["git_checkout"]["policy_edit"] = digest("evidence.tomla", 32)
    memory = Memory(first, made("a", edits={"evidence.toml": word}), said())
    assert memory.lacks(**given) == ([] if is_adopted else ["loop.policy_changed"])


@pytest.mark.parametrize(
    ("history", "attempt", "expected"),
    [
        ([start(), made("a")], made("a"), OUT_OF_ORDER),
        ([goal(), made("a")], made("b"), OUT_OF_ORDER),
        ([goal(), output(at=moment(9))], findings(at=moment(8)), ["time.out_of_order"]),
        ([goal(independence={"roles_simulated": False}), output(), said()], route("complete"), []),
        ([goal(), output(checks=["1 failed"]), said()], route("complete"), ["loop.failed_check"]),
        ([start(**CHECKED), made("a"), ran("a")], made("a"), OUT_OF_ORDER),
        ([start(**CHECKED), made("a"), ran("a")], route("continue"), OUT_OF_ORDER),
        ([start(checks={"tests": ["pytest"], "x": ["x"]}), made("a"), ran("a", 1)], made("a"), []),
        ([start(**CHECKED), made("a"), ran("a", 1), route("continue")], route("continue"), OUT_OF_ORDER),
        ([start(review={"max_rounds": 1}), made("a")], made("b"), []),
        ([start(review={"max_rounds": 1}), made("a"), made("b"), said()], route("complete"), []),
        (
            [start(review={"max_rounds": 1}), made("a"), route("blocked")],
            made("b"),
            ["loop.rounds_exhausted"],
        ),
        ([start(), made("a"), said()], route("complete", git_tree=digest("a")), []),
        ([start(), made("a"), said()], route("complete", git_tree=digest("b")), ["loop.code_changed"]),
        ([goal(), made("a"), said()], route("complete", git_tree=digest("b")), []),
    ],
)
def test_what_may_come_next(history, attempt, expected):
    assert Memory(*history).refuses(attempt) == expected


@pytest.mark.parametrize("attempt", [ran("a", folder="sub"), ran("a", command=["true"]), said()])
def test_a_complete_loop_takes_no_lookalike_of_a_required_check(attempt):
    memory = Memory(start(**CHECKED), made("a"), ran("a"), said(), route("complete"))
    assert memory.refuses(attempt) == ["loop.closed"]


@pytest.mark.parametrize(
    ("extra", "oversteps"),
    [
        ({"status": " Done"}, True),
        ({"route": "x"}, True),
        ({"status": "working"}, False),
        ({"status": 1}, False),
    ],
)
def test_a_generator_may_report_any_status_but_completion(extra, oversteps):
    assert Memory(goal()).refuses(output(**extra)) == (["loop.role_overstepped"] if oversteps else [])


@pytest.mark.parametrize("review", [said(), seen("a")])
def test_only_a_claimed_review_is_refused_for_naming_artifacts(review):
    sent = review | {"data": review["data"] | {"artifacts": ["calc.py"]}}
    expected = ["loop.role_overstepped"] if review["type"] == "evaluator.findings" else []
    assert Memory(goal(), made("a")).refuses(sent) == expected


@pytest.mark.parametrize(
    ("steps", "attempt", "recorder", "is_refused"),
    [
        (1, output(), "GEN", True),
        (2, findings(), "gen", True),
        (2, findings(), "eval", True),
        (3, route("continue"), "eval", True),
        (3, route("continue") | {"actor": "boss"}, "boss", False),
    ],
)
def test_no_author_records_unless_the_roles_are_simulated(steps, attempt, recorder, is_refused):
    rest = [output(), findings()][: steps - 1]
    assert Memory(goal(), *rest).refuses(attempt, recorder) == ["loop.recorder_is_author"] * is_refused
    assert Memory(goal(independence=SIMULATED), *rest).refuses(attempt, recorder) == []


def test_an_evaluator_who_generates_later_can_evaluate_no_more():
    memory = Memory(goal(), output(), findings(), route("continue"), output(actor="eval"))
    assert memory.refuses(findings()) == ["loop.self_evaluation"]
    memory.add(findings(actor="other"))
    assert memory.refuses(route("complete") | {"actor": "eval"}) == ["loop.role_overstepped"]
    assert memory.refuses(route("complete") | {"actor": "other"}) == []


def test_a_claimed_time_binds_what_follows_even_across_undated_events():
    memory = Memory(goal(at=moment(1)), output(), findings(at=moment(9)), findings(at=moment(5)), findings())
    assert memory.refuses(findings(at=moment(0))) == ["time.out_of_order"]
    assert memory.refuses(route("continue", at=moment(8))) == ["time.out_of_order"]
    assert memory.add(route("continue")).refuses(output(at=moment(8))) == ["time.out_of_order"]
    assert memory.refuses(output(at=moment(9))) == []


@pytest.mark.parametrize(
    ("then", "is_dropped"),
    [
        ([made("a", summary="Other words")], True),
        ([made("b")], False),
        ([said(), made("a")], True),
        ([made("a"), route("blocked"), made("a")], True),
        ([made("b"), route("blocked"), made("b")], False),
        ([made("b"), said(), route("continue"), made("b")], False),
    ],
)
def test_a_finding_that_vanishes_from_unchanged_code_is_a_warning(then, is_dropped):
    more, rest = (then[:1], then[1:]) if then[0]["type"] == "evaluator.findings" else ([], then)
    memory = Memory(goal(), made("a"), said(important=["Slow"]), *more, route("continue"), *rest, said())
    assert memory.warns() == memory.add(route("complete")).warns() == ["loop.finding_dropped"] * is_dropped


def test_a_new_output_withdraws_the_acceptance_and_the_abandonment_before_it():
    unclear = [{"criterion": "It adds", "result": "maybe"}]
    memory = Memory(goal(), output(), route("blocked", acceptance=unclear, abandon=True))
    assert (memory.loop().abandoned, memory.warns()) == (True, ["loop.check_unclear"])
    assert (memory.add(output()).loop().abandoned, memory.warns()) == (False, [])
    assert not memory.add(findings(), route("continue", abandon=True)).loop().abandoned
    assert not memory.add(route("blocked")).loop().abandoned


@pytest.mark.parametrize(
    ("step", "is_progress"),
    [(ran("a"), False), (ran("a", 1), True), (ran("b"), True), (ran("a", name="x"), True), (said(), True)],
)
def test_only_progress_renews_the_stop_hooks_patience(step, is_progress):
    memory = Memory(goal(), made("a"), ran("a"), event("hook.blocked", {}), step)
    assert memory.case().loop.stops.idle_blocks == (0 if is_progress else 1)


@pytest.mark.parametrize("checks", [[], [{"name": " ", "result": "pass"}]])
def test_an_evaluator_has_to_name_a_check(checks):
    assert Memory(goal(), output(), findings(checks=checks)).lacks() == ["loop.incomplete_evidence"]


def test_a_disclosed_simulation_cannot_also_claim_a_complete_loop():
    both = SIMULATED | {"complete_adversarial_loop": True}
    assert Memory().refuses(goal(independence=both)) == ["loop.simulation_undisclosed"]


@pytest.mark.parametrize("first", [SIMULATED, {"complete_adversarial_loop": False}])
def test_saying_less_later_takes_back_no_admission(first):
    memory = Memory(goal(independence=first), output(), findings())
    later = route("complete", independence={"roles_simulated": False})
    assert memory.refuses(later) == ["loop.not_adversarial"]


def test_an_output_with_no_tree_is_not_held_to_the_routes():
    memory = Memory(start(), output(), said())
    assert memory.refuses(route("complete", git_tree=digest("a"))) == ["loop.change_unknown"]


def test_a_change_is_kept_only_with_the_tree_that_it_gives():
    treeless = made("a")
    del treeless["data"]["revision"]
    memory = Memory(start(), treeless, said())
    assert (memory.lacks(), memory.loop().change_id) == (["loop.change_unknown"], None)


@pytest.mark.parametrize(("before", "after"), [("v1", None), (None, "v1"), (None, None)])
def test_where_a_revision_is_missing_only_the_same_words_are_the_same_output(before, after):
    memory = Memory(goal(), output(revision=before), said(**LEAKS), route("continue"))
    memory.add(output(revision=after), said())
    assert memory.warns() == (["loop.finding_dropped"] if before == after else [])


def test_a_stall_is_counted_in_rounds_and_not_in_evaluations():
    memory = Memory(start(review={"protected": ["x"]}), made("a", edits={"x": "a"}), said(), said(), said())
    assert memory.add(made("b", edits={"x": "a"}), said()).warns() == []
    assert memory.add(made("c", edits={"x": "a"}), said()).warns() == ["loop.stalled"]


def test_a_release_is_counted_and_renews_the_stop_hooks_patience():
    memory = Memory(goal(), event("hook.blocked", {}), event("hook.blocked", {}))
    assert memory.case().loop.stops.blocks == 2
    loop = memory.add(event("hook.released", {})).case().loop
    assert (loop.stops.blocks, loop.stops.idle_blocks, loop.stops.unproven) == (0, 0, 1)


def test_a_warning_is_given_once():
    assert Memory(goal(), output(actor=None), findings(actor=None)).warns() == ["loop.unattributed"]


def test_a_round_is_compared_with_the_one_before_it_alone():
    memory = Memory(goal(), made("a"), said(**LEAKS), route("continue"), made("b"), said(important=["Slow"]))
    assert memory.add(route("continue"), made("b"), said(important=["Slow"])).warns() == []


def test_an_artifact_that_is_not_there_is_a_warning_under_a_policy():
    sent = made("a")
    sent["data"]["git_change"]["missing"] = ["gone.py"]
    assert Memory(start(), sent).warns() == ["loop.artifact_missing"]


def test_a_dropped_finding_is_a_warning_only_where_no_policy_makes_it_stand():
    rounds = [made("a"), said(**LEAKS), route("continue"), made("a"), said()]
    assert (Memory(start(), *rounds).warns(), Memory(goal(), *rounds).warns()) == (
        [],
        ["loop.finding_dropped"],
    )


def test_an_output_that_changes_nothing_is_a_warning_under_a_policy():
    sent = made("a", edits={})
    sent["data"]["git_change"]["id"] = EMPTY
    assert Memory(start(), sent).warns() == ["loop.nothing_changed"]


@pytest.mark.parametrize(
    ("first", "reviews", "notes"),
    [
        (goal(), [said()], []),
        (goal(), [said(tree="b")], ["loop.evaluation_stale"]),
        (start(), [said(tree="b")], []),
        (start(), [said(tree="b"), said()], ["loop.evaluation_stale"]),
    ],
)
def test_a_stale_review_is_a_note_unless_it_is_an_obstacle(first, reviews, notes):
    assert codes(Memory(first, made("a"), *reviews).loop().notes) == notes


@pytest.mark.parametrize(("first", "is_noted"), [(goal(), True), (start(), False)])
def test_without_a_policy_what_one_would_refuse_or_warn_of_is_a_note(first, is_noted):
    memory = Memory(goal("s"), made("a", "s"), said("s", **LEAKS), first, made("a"), ran("a", 1), ran("a"))
    assert codes(memory.loop().notes) == ["loop.check_flaky", "loop.tree_contested"] * is_noted


def test_only_a_runs_own_standing_findings_stall_it():
    memory = Memory(start("s"), made("a", "s"), said("s", **LEAKS), start(), made("b"), said(**LEAKS))
    assert memory.add(made("c"), said(resolved=["F1"]), made("d"), said()).warns() == []


def test_an_observed_review_of_another_tree_is_stale_even_if_the_output_names_no_change():
    assert Memory(goal(), output(revision=digest("a")), seen("b")).lacks(policy={}) == [
        "loop.evaluation_stale"
    ]


def test_a_policy_keeps_the_other_warnings_but_for_a_stray_command_under_its_checks_name():
    kin = [made("a", actor={"id": "gen", "model": "gpt-5"}), said(actor={"id": "eval", "model": "gpt-5"})]
    assert Memory(start(**CHECKED), *kin, ran("a", command=["true"]), ran("a")).warns() == [
        "loop.same_family"
    ]
