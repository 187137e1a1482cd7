"""A scripted model on loopback that speaks the four APIs that the agents use."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUMMARY = "<summary><state_snapshot>\n## Objective\n- The story so far.\n</state_snapshot></summary>"
_ROUTING = {
    "reasoning": "Hard.",
    "model_choice": "pro",
    "complexity_reasoning": "Hard.",
    "complexity_score": 95,
}
"""With no model named, Gemini CLI first asks a small one which to use."""
_UNLISTED_TOOLS = {"spawn_agent": "multi_agent_v1"}
"""Codex lists these only after a search for tools. The values are their namespaces."""


@dataclass
class Say:
    text: str
    tokens: int = 10


@dataclass
class Use:
    """Call the offered tool whose name ends with `tool`."""

    tool: str
    arguments: dict = field(default_factory=dict)
    tokens: int = 10
    """The prompt's size, as reported to the agent."""


@dataclass
class Delegate(Use):
    """Start a subagent. Its requests are those that hold `brief` and not the user's `prompt`."""

    brief: str = ""
    prompt: str = ""
    started: threading.Event = field(default_factory=threading.Event)


@dataclass
class Fail:
    """An error, given `times` times, or with None until the agent has asked for a summary."""

    text: str
    times: int | None = None
    status: int = 400


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tools(self):
        """Each offered tool's name, with its namespace or None."""
        found = {}
        # Codex's default model gets its tools as an item of the input.
        items = [item for item in self.body.get("input", []) if item.get("type") == "additional_tools"]
        for tool in (tool for holder in (self.body, *items) for tool in holder.get("tools") or []):
            for inner in (
                tool.get("tools") or tool.get("functionDeclarations") or [tool.get("function", tool)]
            ):
                found[inner.get("name", "")] = tool["name"] if "tools" in tool else None
        return found

    @property
    def compacts(self):
        kind = json.loads(self.headers.get("x-codex-turn-metadata", "{}")).get("request_kind")
        last = json.dumps(self.body.get("messages", [])[-2:])
        return (
            kind == "compaction"
            or "create a detailed summary" in last
            or "<template>" in last
            or (not self.tools and "summar" in self.text)
        )


class MockModel(ThreadingHTTPServer):
    """`turns` holds the requests that the script answered, `subagent_turns` a subagent's, and `requests` all."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.play()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def play(self, *script):
        self.script, self.requests, self.turns, self.compactions = list(script), [], [], 0
        self.delegated, self.subagent_turns = None, []

    def step_for(self, request):
        self.requests.append(request)
        if request.compacts:
            self.compactions += 1
            if self.script and isinstance(self.script[0], Fail) and self.script[0].times is None:
                self.script.pop(0)
            return Say(SUMMARY)
        if request.body.get("generationConfig", {}).get("responseMimeType") == "application/json":
            return Say(json.dumps(_ROUTING))
        if not request.tools:
            return Say("A title")
        if task := self.delegated:
            if task.brief in request.text and task.prompt not in request.text:
                self.subagent_turns.append(request)
                task.started.set()
                return (
                    Use("complete_task", {"result": "Found."})
                    if "complete_task" in request.tools
                    else Say("Found.")
                )
            task.started.wait(60)  # some agents go on without waiting for their subagent
        self.turns.append(request)
        step = self.script[0] if self.script else Say("The script has ended.")
        self.delegated = step if isinstance(step, Delegate) else None
        if not isinstance(step, Fail) or step.times == 1:
            self.script[:1] = []
        elif step.times:
            self.script[0] = Fail(step.text, step.times - 1, step.status)
        return step


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send(426 if "upgrade" in self.headers else 404, "{}")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        speak = next((each for pattern, each in _APIS.items() if re.search(pattern, self.path)), None)
        if speak is None:
            return self._send(404, "{}")
        step = self.server.step_for(request)
        if isinstance(step, Fail):
            error = {"type": "invalid_request_error" if step.status == 400 else "error", "message": step.text}
            return self._send(step.status, json.dumps({"type": "error", "error": error}))
        name = isinstance(step, Use) and next(
            (each for each in request.tools if each.endswith(step.tool)), step.tool
        )
        events = speak(step, name, f"call_{len(self.server.requests)}_{id(request)}", request)
        if ":generateContent" in self.path:
            return self._send(200, json.dumps(events[0]))
        lines = (
            (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}"
            for each in events
        )
        ending = "data: [DONE]\n\n" if speak is _chat else ""
        return self._send(200, "".join(f"{line}\n\n" for line in lines) + ending, "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *args):
        pass


def _messages(step, name, call, request):
    usage = {"input_tokens": step.tokens, "output_tokens": 1}
    message = {"id": f"msg_{call}", "type": "message", "role": "assistant", "content": [], "usage": usage}
    if name:
        block = {"type": "tool_use", "id": call, "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    return [
        {"type": "message_start", "message": message | {"model": request.body["model"]}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if name else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def _responses(step, name, call, request):
    if name:
        item = {
            "type": "function_call",
            "call_id": call,
            "name": name,
            "arguments": json.dumps(step.arguments),
        }
        namespace = request.tools.get(name, _UNLISTED_TOOLS.get(name))
        item |= {"namespace": namespace} if namespace else {}
    else:
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": step.text}],
        }
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    return [
        {"type": "response.created", "response": {"id": call}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call, "usage": usage}},
    ]


def _chat(step, name, call, request):
    if name:
        function = {"name": name, "arguments": json.dumps(step.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": call, "type": "function", "function": function}]}
    else:
        delta = {"content": step.text}
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 1, "total_tokens": step.tokens + 1}
    return [
        {"choices": [{"index": 0, "delta": delta | {"role": "assistant"}}]},
        {
            "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if name else "stop"}],
            "usage": usage,
        },
    ]


def _gemini(step, name, call, request):
    part = {"functionCall": {"name": name, "args": step.arguments}} if name else {"text": step.text}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": step.tokens}}]


_APIS = {
    r"/messages(\?|$)": _messages,
    "/responses$": _responses,
    "/completions$": _chat,
    ":(streamG|g)enerateContent": _gemini,
}
