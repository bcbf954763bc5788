"""Synthetic evidence packets that are valid unless a test changes them."""


def one_round(route="complete", summary="Fixed it", **findings):
    lists = {name: [] for name in ("blocking", "important", "missing_evidence", "residual_risk")}
    return {
        "generator": {
            "summary": summary,
            "artifacts": ["login.py"],
            "checks": [{"name": "pytest", "result": "pass"}],
            "uncertainties": [],
        },
        "evaluator": {"findings": lists | findings, "checks": [{"name": "review", "result": "pass"}]},
        "route": route,
    }


def packet(*rounds):
    rounds = list(rounds or [one_round()])
    status = {"continue": "active"}.get(rounds[-1]["route"], rounds[-1]["route"])
    return {
        "goal": {"objective": "Réparer the login", "status": status, "codex_goal_used": True},
        "independence": {
            "subagent_tools_available": True,
            "roles_simulated": False,
            "complete_adversarial_loop": True,
            "statement": "",
        },
        "recorder": {"role": "main", "produced_generator_output": False, "produced_evaluator_output": False},
        "rounds": rounds,
        "acceptance": ["Users can log in"] if status == "complete" else [],
    }
