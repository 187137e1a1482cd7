"""A System One endpoint and a chat endpoint, on loopback.

    with JudgeServer(choose=lambda state, question: ("quota", 0.9)) as judge:
        os.environ.update(judge.environment)
        ...
        assert len(judge.requests) == 1

`Loopback` and `Reply` also serve as a mock of any other HTTP service.
"""

import contextlib
import json
import math
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Reply:
    status: int = 200
    body: Any = b""
    """Bytes, text or JSON data."""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds before the first byte."""
    drip: float = 0
    """Seconds between bytes of the body."""
    cut: bool = False
    """Promise more than the body, and hang up."""


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes

    @property
    def json(self):
        return json.loads(self.raw)


class Loopback:
    """Answers each POST with the next of `replies`, and once those run out with `respond(request)`."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def respond(self, request):
        return Reply(418, "the mock has run out of replies")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class JudgeServer(Loopback):
    """`choose(state, question)` gives an option and a confidence, and `yes(state, question)` a probability.

    Both get the question as it is on the wire. Each attribute may be changed while the server runs.
    """

    KEY = "dummy-judge-key"

    def __init__(self, *replies, choose=None, yes=None, delay=0, max_request_bytes=None):
        super().__init__(*replies)
        self.choose = choose or (lambda state, question: (next(iter(question["criteria"])), 0.9))
        self.yes = yes or (lambda state, question: 0.5)
        self.delay = delay
        self.max_request_bytes = max_request_bytes
        self.model = "jev-mock"
        self.environment = {"TYPESAFE_BASE_URL": self.url, "TYPESAFE_API_KEY": self.KEY}

    def respond(self, request):
        if not request.path.endswith("/v1/systemone"):
            return Reply(404, {"detail": "Not Found"})
        if request.headers.get("authorization") != f"Bearer {self.KEY}":
            return Reply(401, {"detail": f"Invalid key: {request.headers.get('authorization')}"})
        if self.max_request_bytes and len(request.raw) > self.max_request_bytes:
            return Reply(400, {"detail": {"error_type": "max_tokens_exceeded"}})
        asked = request.json
        answers = {name: self._answer(asked["state"], each) for name, each in asked["questions"].items()}
        usage = {"input_tokens": len(request.raw) // 4, "output_tokens": len(answers)}
        return Reply(200, {"model": self.model, "answers": answers, "usage": usage}, delay=self.delay)

    def _answer(self, state, question):
        if question["type"] == "noul":
            return {"type": "noul", "noul": self.yes(state, question)}
        choice, confidence = self.choose(state, question)
        rest = (1 - confidence) / max(1, len(question["criteria"]) - 1)
        probabilities = dict.fromkeys(question["criteria"], rest) | {choice: confidence}
        return {"type": "choice", "choice": choice, "confidence": confidence, "probabilities": probabilities}


class ChatServer(Loopback):
    """`choose(state, options)` gives an option and a confidence. Each attribute may be changed while the server runs.

    A request with one of the fields in `refused` gets OpenAI's error for it.
    """

    def __init__(self, *replies, choose=None, logprobs=True, refused=()):
        super().__init__(*replies)
        self.choose = choose or (lambda state, options: (options[0], 0.8))
        self.logprobs = logprobs
        self.refused = refused
        self.model = "small:latest"
        self.environment = {
            "AGENT_HOOKS_CHAT_BASE_URL": f"{self.url}/v1",
            "AGENT_HOOKS_CHAT_MODEL": self.model,
        }

    def respond(self, request):
        if request.path != "/v1/chat/completions":
            return Reply(404, "404 page not found")
        asked = request.json
        for name in asked.keys() & set(self.refused):
            message = f"Unsupported parameter: '{name}' is not supported with this model."
            return Reply(400, {"error": {"message": message, "param": name}})
        state = json.loads(asked["messages"][-1]["content"])
        fields = asked["response_format"]["json_schema"]["schema"]["properties"]
        tokens = []
        for name, options in ((name, each["enum"]) for name, each in fields.items() if "enum" in each):
            choice, confidence = self.choose(state, options)
            others = {each: (1 - confidence) / (len(options) - 1) for each in options if each != choice}
            stated = (
                f',"{name}_confidence":{round(100 * confidence)}' if f"{name}_confidence" in fields else ""
            )
            tokens += [f'{"," if tokens else "{"}"{name}":"', {choice: confidence} | others, f'"{stated}']
        reply = completion(*tokens, "}", logprobs=self.logprobs and asked.get("logprobs"))
        usage = {"prompt_tokens": len(request.raw) // 4, "completion_tokens": len(tokens), "total_tokens": 0}
        return Reply(200, reply | {"model": self.model, "usage": usage})


def completion(*tokens, logprobs=True, finish_reason="stop"):
    """A chat reply. A token is a text, or the top tokens with their probabilities, of which the first was written."""
    content = []
    for token in tokens:
        top = [
            {"token": text, "bytes": list(text.encode()), "logprob": math.log(share) if share else -9999.0}
            for text, share in ({token: 1} if isinstance(token, str) else token).items()
        ]
        content.append(top[0] | {"top_logprobs": top})
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": "".join(each["token"] for each in content)},
        "logprobs": {"content": content} if logprobs else None,
    }
    return {"id": "1", "object": "chat.completion", "created": 0, "model": "mock", "choices": [choice]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock = self.server.mock
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.rfile.read(int(headers.get("content-length", 0))))
        mock.requests.append(request)
        reply = mock.replies.pop(0) if mock.replies else mock.respond(request)
        mock.closing.wait(reply.delay)
        with contextlib.suppress(OSError):  # the client gave up
            self._send(reply, mock.closing)

    def _send(self, reply, closing):
        body = reply.body if isinstance(reply.body, str | bytes) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        usual = {"content-type": "application/json", "content-length": len(body) + reply.cut}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        for part in (body[i : i + 1] for i in range(len(body))) if reply.drip else [body]:
            self.wfile.write(part)
            closing.wait(reply.drip)

    def log_message(self, *_):
        pass
