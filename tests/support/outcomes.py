"""Synthetic loops with dates, models and usage, and paired plans."""

from support import loops

COMPLETED = "2026-01-10T12:00:00.500000Z"


def completed(run="r", *, at=COMPLETED, model="gpt-5", judge="gemini-3-pro", usage=None, **goal):
    """With `usage`, both the output and the evaluation carry it."""
    used = {"usage": usage} if usage else {}
    evaluation = loops.findings(run, actor={"id": "eval", "model": judge}, at=at)
    evaluation["data"] |= used
    return [
        loops.goal(run, at=at, **goal),
        loops.output(run, actor={"id": "gen", "model": model}, at=at, **used),
        evaluation,
        loops.route("complete", run, at=at),
    ]


def predicted(subject, policy="router", **more):
    data = {"policy": policy, "subject": subject, "choice": "small", "baseline": "large", **more}
    return {"type": "plan.recorded", "run": subject, "data": data}


def paired(ledger, results, policy="router", first=0, **measured):
    """A plan for each pair of booleans, with the results of its selection and of its baseline."""
    subjects = [f"{policy}-{number}" for number in range(first, first + len(results))]
    ledger.append_many(predicted(subject, policy) for subject in subjects)
    plan_of = dict(ledger.query("SELECT run, plan_id FROM plan_outcomes").rows)
    ledger.append_many(
        loops.event(
            "outcome.observed",
            {"plan_id": plan_of[subject], "arm": arm, "outcome": "succeeded" if went_well else "failed"}
            | measured.get(arm, {}),
            subject,
        )
        for subject, pair in zip(subjects, results, strict=True)
        for arm, went_well in zip(("small", "large"), pair, strict=True)
    )
