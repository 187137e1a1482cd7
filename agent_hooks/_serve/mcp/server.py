"""The session on the official SDK."""

from collections.abc import AsyncIterator
from typing import Any

import mcp_types as types
from anyio import move_on_after, sleep, to_thread
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agent_hooks._base.version import __version__
from agent_hooks._install.program import NAME
from agent_hooks._serve.mcp.opening import CHECK_PROMPT, REPLAYED
from agent_hooks._serve.mcp.toolbox import Toolbox
from agent_hooks._serve.mcp.wire import Wire, parse_line

_LAST_ANSWERS_SECONDS = 60
_POLL_SECONDS = 0.02


class _Rejoined:
    """The wire as the SDK's two files: it reads the opening again, and its second answer to that is dropped."""

    def __init__(self, wire: Wire, heard: list[str]) -> None:
        self._wire = wire
        self._heard = heard
        self._unanswered: set[str | int] = set()

    async def __aiter__(self) -> AsyncIterator[str]:
        while line := await self._next_line():
            match parse_line(line):
                case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as number}}:
                    self._unanswered.discard(number)
                case {"method": "subscriptions/listen"}:  # it lasts as long as the session
                    pass
                case {"jsonrpc": "2.0", "method": str(), "id": str() | int() as number}:
                    self._unanswered.add(number)
            yield line
        # The SDK drops its calls when the input ends, but a pipe ends straight after the last request.
        with move_on_after(_LAST_ANSWERS_SECONDS):
            while self._unanswered:
                await sleep(_POLL_SECONDS)

    async def _next_line(self) -> str:
        if self._heard:
            return self._heard.pop(0)
        return await to_thread.run_sync(self._wire.read_line, abandon_on_cancel=True)

    async def write(self, line: str) -> None:
        message = parse_line(line)
        if message.get("id") != REPLAYED:
            await to_thread.run_sync(self._wire.write_line, line)
        if "method" not in message:
            self._unanswered.discard(message.get("id"))

    async def flush(self) -> None:
        """Each line is flushed as it is written."""


async def _list_prompts(context: object, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult.model_validate({"prompts": [CHECK_PROMPT]})


async def _get_prompt(context: object, params: object) -> types.GetPromptResult:
    text = types.TextContent(text=f"Run `{NAME} doctor`, and tell me what it found.")
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=text)])


async def serve_rest(wire: Wire, toolbox: Toolbox, heard: list[str]) -> None:
    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": await to_thread.run_sync(toolbox.describe)})

    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        # Abandoned if the host cancels or leaves, since a thread cannot be stopped.
        text, failed = await to_thread.run_sync(
            toolbox.call, params.name, params.arguments or {}, abandon_on_cancel=True
        )
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    server: Server[Any] = Server(
        NAME,
        version=__version__,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )
    files: Any = _Rejoined(wire, heard)
    toolbox.watch(toolbox.describe())
    async with stdio_server(files, files) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
