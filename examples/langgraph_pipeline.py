"""Takes 40 runs at once through a loop on LangGraph and Pydantic AI, with faults, and resumes them.

    pip install langgraph langgraph-checkpoint-sqlite pydantic-ai-slim
    python examples/langgraph_pipeline.py NEW_FOLDER

It needs no network. The model is Pydantic AI's test model, and all data and prices are synthetic.
`Pipeline` is the recipe of docs/guides/orchestrators.md. The rest stands in for a provider and for bad luck.
"""

import asyncio
import json
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TypedDict
from uuid import uuid4

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from pydantic_ai import Agent, AgentRunError
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.models.test import TestModel
from pydantic_ai.usage import RunUsage

from evidence_ledger import AsyncLedger, OutputReply, Refused, ReviewReply, Step

RUNS = [f"notice-{number:02}" for number in range(40)]
MAX_ROUNDS = 3
WRITER = {"id": "writer", "model": "claude-opus-5"}
EDITOR = {"id": "editor", "model": "gpt-5"}


class State(TypedDict, total=False):
    run: str
    objective: str
    rounds: int
    round_began: int  # the position of the goal, or of the last route
    output_seq: int
    text: str
    obstacles: list[str]
    route: str


Node = Callable[[State], Awaitable[State]]


class Pipeline:
    """A checkpoint is written after its node has appended, so any node may run again."""

    def __init__(self, ledger: AsyncLedger, model: Model) -> None:
        self.ledger = ledger
        self.writer = Agent(model, output_type=OutputReply, retries=0)
        self.editor = Agent(model, output_type=ReviewReply, retries=0)

    def graph(self, wrap: Callable[[Node], Node]) -> StateGraph:
        graph = StateGraph(State)
        graph.add_sequence(
            [(it.__name__, wrap(it)) for it in (self.start, self.generate, self.review, self.route)]
        )
        graph.add_edge(START, "start")
        graph.add_conditional_edges(
            "route", lambda state: "generate" if state["route"] == "continue" else END
        )
        return graph

    async def start(self, state: State) -> State:
        # A step that asks no model is the same each time, so a fixed id makes its second try a retry.
        run = state["run"]
        step = await self.ledger.start_loop(state["objective"], run=run, repo=None, event_id=f"{run}/goal")
        return {"rounds": 0, "round_began": step.receipt.seq, "obstacles": []}

    async def generate(self, state: State) -> State:
        prompt = "\n".join([state["objective"], *state["obstacles"]])
        await self.ask(
            state, "generator", self.writer, prompt, partial(self.ledger.record_output, actor=WRITER)
        )
        # Go on with the output that the ledger has, whichever try made it.
        outputs = self.ledger.follow(after=state["round_began"], run=state["run"], types="generator.output")
        output = await anext(entry async for entry in outputs if entry.type != "data.redacted")
        return {
            "rounds": state["rounds"] + 1,
            "output_seq": output.seq,
            "text": json.loads(output.data)["summary"],
        }

    async def review(self, state: State) -> State:
        record = partial(self.ledger.record_evaluation, actor=EDITOR, output_seq=state["output_seq"])
        await self.ask(state, "evaluator", self.editor, f"Review this: {state['text']}", record)
        loop = (await self.ledger.status(state["run"])).loop
        return {"obstacles": [reason.message for reason in loop.reasons]}

    async def route(self, state: State) -> State:
        unfinished = "continue" if state["rounds"] < MAX_ROUNDS else "blocked"
        choice, met = (unfinished, None) if state["obstacles"] else ("complete", state["objective"])
        event_id = f"{state['run']}/route/{state['rounds']}"
        step = await self.ledger.route(choice, acceptance=met, run=state["run"], event_id=event_id)
        return {"round_began": step.receipt.seq, "route": choice}

    async def ask(
        self, state: State, role: str, agent: Agent, prompt: str, record: Callable[..., Awaitable[Step]]
    ) -> None:
        """Returns once the ledger has this role's step. The cost of each call is in exactly one entry."""
        run = state["run"]
        while True:
            status = await self.ledger.status(run)
            if (status.loop.awaiting, status.loop.rounds) != (role, state["rounds"]):
                return
            # A model answers differently each time, so the id is the call's. The position guards the step.
            usage, call = RunUsage(), str(uuid4())
            try:
                reply = (await agent.run(prompt, usage=usage)).output
                await record(reply, run=run, usage=usage, event_id=call, expected_seq=status.last_seq)
            except AgentRunError as error:
                failed = {"type": "x.call.failed", "run": run, "id": call, "usage": usage}
                await self.ledger.append({**failed, "data": {"role": role, "why": type(error).__name__}})
                raise
            except Refused as refusal:  # it has booked the call's cost
                if refusal.reasons[0].code != "append.conflict":
                    raise


class Provider(TestModel):
    """Words each answer anew, garbles one in 15, rejects each first draft, and keeps a bill of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.calls, self.bill = 0, Decimal(0)

    async def request(self, messages: Any, *options: Any) -> ModelResponse:
        self.calls = call = self.calls + 1
        await asyncio.sleep(0.02)
        reply = self.answer(messages[-1].parts[-1].content, call) if call % 15 else {"garbled": True}
        response = await TestModel(custom_output_args=reply).request(messages, *options)
        response.usage.cost = (
            Decimal(3 * response.usage.input_tokens + 15 * response.usage.output_tokens) / 10**6
        )
        self.bill += response.usage.cost
        return response

    def answer(self, prompt: str, call: int) -> dict[str, Any]:
        checks = [{"name": "read the notice aloud", "result": "pass"}]
        if not prompt.startswith("Review"):
            text = f"We close {'on 1 May' if 'no date' in prompt else 'soon'} (wording {call})."
            return {"summary": text, "artifacts": ["the notice"], "checks": checks, "uncertainties": []}
        faults = [] if "1 May" in prompt else [{"summary": "It gives no date"}]
        findings = {"blocking": faults, "important": [], "missing_evidence": [], "residual_risk": []}
        return {
            "findings": findings,
            "resolved": [],
            "checks": checks,
            "verdict": "reject" if faults else "approve",
        }


class Fault(Exception):
    pass


class BadLuck:
    """Each run dies once, after one of its nodes has appended. In every third, two workers run each node."""

    def __init__(self) -> None:
        self.struck: set[str] = set()

    def __call__(self, node: Node) -> Node:
        async def unlucky(state: State) -> State:
            number = RUNS.index(run := state["run"])
            workers = (node(state) for _ in range(1 if number % 3 else 2))
            results = await asyncio.gather(*workers, return_exceptions=True)
            if errors := [each for each in results if isinstance(each, BaseException)]:
                raise errors[0]
            if (
                run not in self.struck
                and node.__name__ == ("start", "generate", "review", "route")[number % 4]
            ):
                self.struck.add(run)
                raise Fault
            return results[0]

        return unlucky


async def attempt(folder: Path, runs: list[str], provider: Provider, luck: BadLuck) -> dict[str, str]:
    """One life of the orchestrator, which knows only the two files. Gives why each unfinished run stopped."""
    async with (
        AsyncLedger.open(folder / "evidence.db") as ledger,
        AsyncSqliteSaver.from_conn_string(str(folder / "checkpoints.db")) as saver,
    ):
        graph = Pipeline(ledger, provider).graph(luck).compile(checkpointer=saver)

        async def drive(run: str) -> str | None:
            config = {"configurable": {"thread_id": run}}
            has_begun = (await graph.aget_state(config)).values
            first = {"run": run, "objective": f"Write {run}, which tells customers when we close"}
            try:
                await graph.ainvoke(None if has_begun else first, config, durability="sync")
            except (Fault, AgentRunError) as error:
                return type(error).__name__
            return None

        return {
            run: why for run, why in zip(runs, await asyncio.gather(*map(drive, runs)), strict=True) if why
        }


async def main(folder: Path) -> bool:
    provider, luck, runs = Provider(), BadLuck(), RUNS
    while stopped := await attempt(folder, runs, provider, luck):
        runs = [*stopped]
        print(f"Resuming {len(runs)} runs, which stopped with {dict(Counter(stopped.values()))}")
    async with AsyncLedger.open(folder / "evidence.db") as ledger:
        proven = sum([bool(await ledger.gate(run, strict=True)) for run in RUNS])
        recorded = sum([Decimal(str((await ledger.status(run)).usage["cost_usd"])) for run in RUNS])
    print(f"{proven} of {len(RUNS)} runs pass the gate")
    print(f"The provider billed ${provider.bill} for {provider.calls} calls, and the ledger has ${recorded}")
    return proven == len(RUNS) and recorded == provider.bill


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("usage: python langgraph_pipeline.py NEW_FOLDER")
    Path(sys.argv[1]).mkdir(parents=True)
    sys.exit(0 if asyncio.run(main(Path(sys.argv[1]))) else 1)
