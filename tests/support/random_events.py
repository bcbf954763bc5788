"""Synthetic events of every protocol, valid and not, from a seeded generator."""

from support import loops, plans, shadow

RUNS = ("a", "b", "c", "d", "e")
MODELS = (shadow.CLAUDE, shadow.GPT, shadow.GEMINI, "an-unknown-model")


def loop_event(rng, run):
    actor = {"id": rng.choice(["gen", "gen", "gen", "eval"]), "model": rng.choice(MODELS)}
    checks = [{"name": "t", "result": rng.choice(["pass", "pass", "pass", "fail", "skipped"])}]
    revision = rng.choice([None, "one", "two"])
    executed = {"name": "t", "command": ["t"], "exit_code": rng.choice([0, 0, 1]), "revision": revision}
    return rng.choice(
        [
            loops.goal(run, labels={"team": rng.choice("xy")}),
            loops.output(run, actor=actor, checks=checks, revision=revision),
            loops.findings(run, blocking=rng.choice([[], [], ["It leaks\0"]])),
            loops.route(rng.choice(["continue", "continue", "complete", "blocked"]), run),
            loops.event("check.executed", executed, run),
        ]
    )


def shadow_event(rng, run):
    on_violation = rng.choice(["abort", "advisory"])
    return rng.choice(
        [
            shadow.roles(run, implementer=rng.choice(MODELS), on_violation=on_violation, max_cycles=2),
            shadow.seal(run),
            shadow.execution(run, failed=rng.randrange(3), revision=rng.choice([None, "one", "two"])),
            shadow.hardening(run),
            rng.choice([shadow.flag(run=run), shadow.ambiguity(run), shadow.seal(run, suite="second")]),
        ]
    )


def plan_event(rng, run):
    plan_id, unit = f"p{rng.randrange(6)}", f"task/{rng.randrange(4)}"
    when = rng.choice([{}, {"observed_at": "2026-01-01T00:00:00Z"}, {"observed_at": "2026-02-01T00:00:00Z"}])
    return rng.choice(
        [
            *[plans.frozen(plan_id, unit, run, maturity=rng.choice(["N2", "N3"]))] * 2,
            plans.observed(plan_id, rng.choice(["succeeded", "failed"]), run, **when),
            plans.amended(plan_id, run, escaped_defect=rng.random() < 0.5),
            plans.reported(unit, run, finished_at="2026-03-01T00:00:00Z", attempt=rng.randrange(1, 3)),
            plans.registered(rng.choice("xy")),
        ]
    )


def any_event(rng):
    event = rng.choice([loop_event, loop_event, loop_event, shadow_event, plan_event])(rng, rng.choice(RUNS))
    oddities = [
        {"id": f"id-{rng.randrange(8)}"},
        {"occurred_at": f"{rng.choice([2025, 2026, 2999])}-01-01T00:00:00Z"},
        {"data": {"_resolved": 1}},
    ]
    return event | rng.choice(oddities) if rng.random() < 0.15 else event
