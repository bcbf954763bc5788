"""A scripted model, which speaks as much of each vendor's streaming API as its client needs.

A conversation follows the script whose name stands in its prompt as `[[name]]`, and repeats its last step.

    ["say", TEXT]                               ["run", COMMAND]
    ["spawn", AGENT_TYPE, SCRIPT, ARGUMENTS?]   ["continue", SCRIPT], which gives that subagent more work
    ["call", MCP_TOOL, ARGUMENTS]               ["tool", NAME, ARGUMENTS]
    ["together", STEP, STEP]

Three more are the test's own doing, in the middle of a turn, and no reply of the model:

    ["meanwhile", SCRIPT] runs shell code. ["lock", FILE] waits for a second conversation to come there,
    and then locks the file until ["unlock"].
"""

import fcntl
import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Barrier

_NAME = re.compile(r"\[\[([\w-]+)]]")
_IDS = count(1)


class Model(ThreadingHTTPServer):
    def __init__(self, scripts):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts = {name: list(steps) for name, steps in scripts.items()}
        self.heard = {}
        """The last request of each conversation, which holds all that its agent was told."""
        self._both, self._lock = Barrier(2, timeout=120), None

    def step(self, prompts, request):
        # A subagent's prompt comes after whatever it inherits, and a brief may quote the main prompt.
        names = [name for prompt in prompts for name in _NAME.findall(prompt) if name in self.scripts]
        has_tools = request.get("tools") or any("tools" in item for item in request.get("input", ()))
        if not names or not has_tools:  # such as a request for the session's title
            return ["say", "ok"]
        name = next((name for name in names if name != "main"), "main")
        self.heard[name] = request
        steps = self.scripts[name]
        while True:
            match steps.pop(0) if len(steps) > 1 else steps[0]:
                case ["meanwhile", script]:
                    subprocess.run(["sh", "-ec", script], check=True, capture_output=True)
                case ["lock", path]:
                    if self._both.wait() == 0:
                        self._lock = os.open(path, os.O_RDONLY)
                        fcntl.flock(self._lock, fcntl.LOCK_EX)
                    self._both.wait()
                case ["unlock"]:
                    os.close(self._lock)
                case step:
                    return step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = next((speak for end, speak in _APIS.items() if path.endswith(end)), None)
        if speak is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(self.server, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _user_texts(messages):
    for message in messages:
        if message.get("type") == "agent_message" and "NEW_TASK" in (text := json.dumps(message)):
            yield text
        elif message.get("role") == "user":
            content = message.get("content") or message["parts"]
            yield from [content] if isinstance(content, str) else (part.get("text", "") for part in content)


def _anthropic(model, request):
    step = model.step(_user_texts(request["messages"]), request)
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{next(_IDS)}", "type": "message", "role": "assistant", "model": request["model"]}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, each in enumerate(step[1:] if step[0] == "together" else [step]):
        block, delta = _anthropic_block(each, request)
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if step[0] == "say" else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _anthropic_block(step, request):
    match step:
        case ["say", text]:
            return {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        case ["run", command]:
            shell = next(tool["name"] for tool in request["tools"] if tool["name"].lower() == "bash")
            return _tool_use(shell, command=command, description="A step")
        case ["call", tool, arguments]:
            return _tool_use(f"mcp__ledger__{tool}", **arguments)
        case ["tool", name, arguments]:
            return _tool_use(name, **arguments)
        case ["spawn", kind, script, *more]:
            asked = {"subagent_type": kind, "description": script, "prompt": f"[[{script}]]"}
            return _tool_use("Agent", **{**asked, "run_in_background": False, **dict(*more)})
        case ["continue", script]:
            agent = re.findall(r"agentId: (\w+)", json.dumps(request["messages"]))[-1]
            return _tool_use("SendMessage", to=agent, summary="Look again", message=f"Again: [[{script}]]")
    raise ValueError(f"no such step: {step}")


def _tool_use(tool, /, **arguments):
    block = {"type": "tool_use", "id": f"toolu_{next(_IDS)}", "name": tool, "input": {}}
    return block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}


def _openai(model, request):
    """Codex's subagents always run in the background, so an agent waits here until each has answered."""
    items = request["input"]
    calls = {item["call_id"] for item in items if item.get("name") in ("spawn_agent", "followup_task")}
    results = (item for item in items if item["type"] == "function_call_output" and item["call_id"] in calls)
    started = sum("blocked" not in item["output"] for item in results)
    messages = [json.dumps(item) for item in items if item["type"] == "agent_message"]
    is_main = not any("NEW_TASK" in each for each in messages)
    waits = is_main and started > sum("FINAL_ANSWER" in each for each in messages)
    step = ["wait"] if waits else model.step(_user_texts(items), request)
    response = {"id": f"resp_{next(_IDS)}"}
    usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    yield {"type": "response.created", "response": response}
    for each in step[1:] if step[0] == "together" else [step]:
        yield {"type": "response.output_item.done", "item": _openai_item(each)}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _openai_item(step):
    match step:
        case ["say", text]:
            said = [{"type": "output_text", "text": text}]
            return {"type": "message", "role": "assistant", "content": said}
        case ["run", command]:
            return _script("exec_command", cmd=command, yield_time_ms=30_000)
        case ["call", tool, arguments]:
            return _script(f"mcp__ledger__{tool}", **arguments)
        case ["spawn", kind, script, *more]:
            asked = {"agent_type": kind, "task_name": script.replace("-", "_"), "message": f"[[{script}]]"}
            return _call("spawn_agent", **{**asked, "fork_turns": "none", **dict(*more)})
        case ["continue", script]:
            return _call("followup_task", target=script, message=f"Again: [[{script}]]")
        case ["wait"]:
            return _call("wait_agent", timeout_ms=120_000)
    raise ValueError(f"no such step: {step}")


def _script(tool, /, **arguments):
    """The default model reaches most tools only from JavaScript."""
    code = f'// @exec: {{"yield_time_ms": 120000}}\ntext(await tools.{tool}({json.dumps(arguments)}))'
    call = {"type": "custom_tool_call", "call_id": f"call_{next(_IDS)}", "name": "exec"}
    return {**call, "namespace": "functions", "input": code}


def _call(tool, /, **arguments):
    call = {"type": "function_call", "call_id": f"call_{next(_IDS)}", "name": tool}
    given = {name: value for name, value in arguments.items() if value is not None}
    return {**call, "namespace": "collaboration", "arguments": json.dumps(given)}


def _google(model, request):
    match model.step(_user_texts(request["contents"]), request):
        case ["say", text]:
            part = {"text": text}
        case ["run", command]:
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_APIS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}
