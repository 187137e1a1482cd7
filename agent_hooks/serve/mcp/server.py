"""MCP's methods, in both forms of the protocol.

Up to 2025-11-25 a client opens with `initialize`. From 2026-07-28 it may open with `server/discover`, every request
names its version and its client, and notifications go only to those who subscribe.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from agent_hooks.base.faults import log_fault
from agent_hooks.base.version import __version__
from agent_hooks.install.program import NAME
from agent_hooks.serve.mcp.toolbox import Toolbox
from agent_hooks.serve.mcp.wire import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    UNSUPPORTED_VERSION,
    BadParams,
    Batch,
    Json,
    RequestId,
    Wire,
    error_response,
)

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSIONS = ("2026-07-28",)
_VERSIONS = _HANDSHAKE_VERSIONS + _STATELESS_VERSIONS
_VERSION_WITH_BATCHES = "2025-03-26"
_FIRST_VERSION_WITHOUT_NULL_ID = "2025-11-25"
"""It made an error's id optional. The earlier ones follow JSON-RPC, in which an id that cannot be read is null."""
_STATELESS_METHODS = ("server/discover", "subscriptions/listen")
_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_CLIENT_KEY = "io.modelcontextprotocol/clientInfo"
_SERVER_KEY = "io.modelcontextprotocol/serverInfo"
_SUBSCRIPTION_KEY = "io.modelcontextprotocol/subscriptionId"
_SERVER_INFO = {"name": NAME, "version": __version__}
_DO_NOT_CACHE = {"cacheScope": "private", "ttlMs": 0}
_TOOLS_CHANGED = "notifications/tools/list_changed"
# Gemini CLI drops and reports a server that offers nothing, as ours does with hooks off. Only users see a prompt.
_PROMPT = {"name": NAME, "description": "Have the agent check the setup of agent-hooks."}
_NEEDS_PROMPT = "gemini-cli"
_CALLS_AT_ONCE = 16
_LAST_ANSWER_SECONDS = 10

Respond = Callable[[Json | None], None]
"""Called once for each message: with its response, or with None if it gets none."""


class RpcRequest(NamedTuple):
    id: RequestId
    method: str
    params: Json
    meta: Json


class Server:
    """Answers one client. Tools run on other threads, so that the input is always being read."""

    def __init__(self, wire: Wire, toolbox: Toolbox) -> None:
        self._wire = wire
        self._toolbox = toolbox
        self._client = ""
        self._agreed_version = ""
        self._has_listed = False
        self._subscriptions: set[RequestId] = set()
        self._unanswered: dict[RequestId, Respond] = {}
        self._answered = threading.Condition()
        self._threads = ThreadPoolExecutor(_CALLS_AT_ONCE)
        self._methods: dict[str, Callable[[RpcRequest], Json]] = {
            "initialize": self._initialize,
            "server/discover": self._discover,
            "ping": lambda request: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
            "prompts/list": lambda request: {"prompts": [_PROMPT]},
            "prompts/get": _get_prompt,
        }
        toolbox.on_change = self._announce_tools

    def receive(self, message: Any) -> None:
        if not (isinstance(message, list) and message and self._agreed_version == _VERSION_WITH_BATCHES):
            self._receive_one(message, self._send)
            return
        batch = Batch(self._wire, len(message))
        for each in message:
            match each:
                case {"method": "initialize", "id": str() | int() as request_id}:
                    batch.add(error_response(request_id, INVALID_REQUEST, "initialize cannot be in a batch"))
                case _:
                    self._receive_one(each, batch.add)

    def finish(self) -> None:
        """Wait for the last answers, for as long as they keep coming: a pipe closes straight after its requests."""
        with self._answered:
            while self._unanswered and self._answered.wait(_LAST_ANSWER_SECONDS):
                pass
            for request_id in list(self._unanswered):
                cause = "the input closed before the call ended"
                self._close(request_id, error_response(request_id, INTERNAL_ERROR, cause))

    def _send(self, response: Json | None) -> None:
        if response:
            self._wire.send(**response)

    def _receive_one(self, message: Any, respond: Respond) -> None:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as request_id}}:
                self._subscriptions.discard(request_id)
                self._close(request_id)
                respond(None)
            case {"method": str(method), "id": str() | int() as request_id}:
                params = {} if message.get("params") is None else message["params"]
                if isinstance(params, dict) and isinstance(meta := params.get("_meta") or {}, dict):
                    self._start(RpcRequest(request_id, method, params, meta), respond)
                else:
                    respond(error_response(request_id, INVALID_PARAMS, "params and _meta must be objects"))
            case {"method": str()} if "id" not in message:
                respond(None)  # no other notification needs any action
            case {"result": _} | {"error": _}:
                respond(None)
            case {"id": str() | int() as request_id}:
                respond(error_response(request_id, INVALID_REQUEST, "the request has no method"))
            case _:
                respond(error_response(None, INVALID_REQUEST, "the message is not one JSON-RPC request"))

    def _start(self, request: RpcRequest, respond: Respond) -> None:
        self._note_client(request.meta.get(_CLIENT_KEY))
        if refusal := self._refusal(request):
            respond(refusal)
        elif request.method == "subscriptions/listen":
            self._subscribe(request)
            respond(None)
        else:
            with self._answered:
                self._unanswered[request.id] = respond
            if request.method.startswith("tools/"):
                self._threads.submit(self._answer, request)
            else:
                self._answer(request)

    def _refusal(self, request: RpcRequest) -> Json | None:
        """The error for a request that cannot be started."""
        version = request.meta.get(_VERSION_KEY)
        if version is not None and version not in _VERSIONS:
            data = {"supported": _VERSIONS, "requested": str(version)}
            return error_response(request.id, UNSUPPORTED_VERSION, "unsupported protocol version", data=data)
        is_stateless = version in _STATELESS_VERSIONS or (
            not self._agreed_version and request.method in _STATELESS_METHODS
        )
        if is_stateless and not (version and isinstance(request.meta.get(_CAPABILITIES_KEY), dict)):
            cause = f"_meta must have {_VERSION_KEY} and {_CAPABILITIES_KEY}"
            return error_response(request.id, INVALID_PARAMS, cause)
        if request.method not in (*self._methods, *_STATELESS_METHODS):
            return error_response(
                request.id, METHOD_NOT_FOUND, f"there is no method {request.method[:100]!r}"
            )
        with self._answered:
            if request.id in self._unanswered:
                return error_response(request.id, INVALID_REQUEST, "a request with this id is still running")
        return None

    def _answer(self, request: RpcRequest) -> None:
        if request.id not in self._unanswered:  # cancelled while it waited for a thread
            return
        try:
            result = _for_version(request, self._methods[request.method](request))
            response = {"id": request.id, "result": result}
        except BadParams as error:
            response = error_response(request.id, INVALID_PARAMS, str(error))
        except Exception as error:
            log_fault(f"mcp {request.method}", error)
            response = error_response(request.id, INTERNAL_ERROR, f"`{NAME} doctor` shows the cause")
        self._close(request.id, response)

    def _close(self, request_id: RequestId, response: Json | None = None) -> None:
        """A request is answered at most once, and not at all if it was cancelled."""
        with self._answered:
            if respond := self._unanswered.pop(request_id, None):
                respond(response)
            self._answered.notify()

    def _note_client(self, info: object) -> None:
        match info:
            case {"name": str(name)}:
                self._client = name

    def _capabilities(self) -> Json:
        return {"tools": {"listChanged": True}} | ({"prompts": {}} if _NEEDS_PROMPT in self._client else {})

    def _initialize(self, request: RpcRequest) -> Json:
        self._note_client(request.params.get("clientInfo"))
        asked = request.params.get("protocolVersion")
        self._agreed_version = str(asked) if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
        self._wire.allows_null_id = self._agreed_version < _FIRST_VERSION_WITHOUT_NULL_ID
        return {
            "protocolVersion": self._agreed_version,
            "capabilities": self._capabilities(),
            "serverInfo": _SERVER_INFO,
        }

    def _discover(self, request: RpcRequest) -> Json:
        return {"supportedVersions": _VERSIONS, "capabilities": self._capabilities()}

    def _list_tools(self, request: RpcRequest) -> Json:
        tools = self._toolbox.describe()
        self._toolbox.watch(tools)
        self._has_listed = True
        return {"tools": tools}

    def _call_tool(self, request: RpcRequest) -> Json:
        name, arguments = request.params.get("name"), request.params.get("arguments")
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            raise BadParams("tools/call takes a tool's name, and its arguments as an object")
        text, failed = self._toolbox.call(name, arguments or {})
        if not self._has_listed:  # listing starts the thread that keeps the caches warm
            self._list_tools(request)
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _subscribe(self, request: RpcRequest) -> None:
        """A subscription gets no answer, and lasts until it is cancelled."""
        match request.params:
            case {"notifications": {"toolsListChanged": True}}:
                granted = {"toolsListChanged": True}
            case _:
                granted = {}
        params = {"notifications": granted, "_meta": {_SUBSCRIPTION_KEY: request.id}}
        self._wire.send(method="notifications/subscriptions/acknowledged", params=params)
        if granted:
            self._subscriptions.add(request.id)

    def _announce_tools(self) -> None:
        if self._agreed_version:
            self._wire.send(method=_TOOLS_CHANGED)
        for subscription in list(self._subscriptions):
            self._wire.send(method=_TOOLS_CHANGED, params={"_meta": {_SUBSCRIPTION_KEY: subscription}})


def _get_prompt(request: RpcRequest) -> Json:
    if request.params.get("name") != _PROMPT["name"]:
        raise BadParams(f"there is no such prompt: the only one is {_PROMPT['name']!r}")
    text = f"Run `{NAME} doctor`, and tell me what it found."
    return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}


def _for_version(request: RpcRequest, result: Json) -> Json:
    """The result, with the fields that the stateless versions require."""
    if request.meta.get(_VERSION_KEY) not in _STATELESS_VERSIONS and request.method != "server/discover":
        return result
    cacheable = request.method.endswith(("/list", "/discover"))
    required = {"resultType": "complete", "_meta": {_SERVER_KEY: _SERVER_INFO}}
    return result | required | (_DO_NOT_CACHE if cacheable else {})
