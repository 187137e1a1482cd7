"""`agent-hooks mcp`, through the official client and on the bare wire."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from support import SCRIPTS, command

from agent_hooks.base.faults import read_faults
from agent_hooks.serve.mcp.wire import MAX_MESSAGE_BYTES

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
TOO_LONG = "the message is longer than the limit of 4 MB"
HELLO = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Peer:
    def __init__(self, process):
        self.process = process

    def send(self, method, **more):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}) + "\n")
        self.process.stdin.flush()

    def say(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(method, id=method, params=params)
        reply = self.hear()
        assert reply["id"] == method
        return reply["result"] if "result" in reply else reply["error"]

    def read(self, **arguments):
        result = self.ask("tools/call", name="read", arguments=arguments)
        return result["content"][0]["text"], result["isError"]


@contextmanager
def serving(folder, version="2025-06-18", flags=(), stderr=None):
    start = [sys.executable, *flags, SCRIPTS / "agent-hooks", "mcp"]
    pipe = subprocess.PIPE
    with subprocess.Popen(start, cwd=folder, stdin=pipe, stdout=pipe, stderr=stderr, text=True) as process:
        peer = Peer(process)
        guard = threading.Timer(60, process.kill)  # a missing message must fail the test, and not hang it
        guard.daemon = True
        guard.start()
        peer.hello = peer.ask("initialize", protocolVersion=version, **HELLO)
        assert peer.hello["serverInfo"]["name"] == "agent-hooks"
        peer.send("notifications/initialized")
        yield peer
    assert process.returncode == 0


@pytest.mark.parametrize("mode", ["auto", "legacy", "2026-07-28"])
def test_the_official_client_lists_and_calls_while_the_cache_is_still_warming(switch, repo, mode):
    from mcp import Client, StdioServerParameters

    switch("toy-tools")
    repo.write({"a.txt": "before", "sub/b.txt": ""})

    log, give_up = repo.path / "toy.log", time.monotonic() + 120

    async def talk():
        server = StdioServerParameters(
            command="agent-hooks", args=["mcp"], cwd=repo.path / "sub", env=dict(os.environ)
        )
        async with Client(server, mode=mode) as client:
            [tool] = (await client.list_tools()).tools
            assert (tool.name, tool.annotations.read_only_hint) == ("read", True)
            assert (await client.call_tool("read", {"path": "a.txt"})).content[0].text == "before"
            repo.write({"a.txt": "after"})
            assert (await client.call_tool("read", {"path": "a.txt"})).content[0].text == "after"
            [prompt] = (await client.list_prompts()).prompts
            assert "doctor" in (await client.get_prompt(prompt.name)).messages[0].content.text
            while not (log.exists() and log.read_text()):
                await asyncio.sleep(0.05)
                assert time.monotonic() < give_up

    asyncio.run(talk())
    assert log.read_text() == "warming\n"


def test_enable_and_disable_reach_a_running_server_which_survives_bad_calls(switch, repo):
    switch()
    repo.write({"do:print": "fine"})
    with serving(repo.path) as peer:
        [prompt] = peer.ask("prompts/list")["prompts"]
        assert peer.ask("tools/list") == {"tools": []}
        switch("toy-tools")
        assert peer.hear()["method"] == "notifications/tools/list_changed"
        assert [tool["name"] for tool in peer.ask("tools/list")["tools"]] == ["read"]
        assert peer.read(path="do:print") == ("fine", False)
        assert "doctor" in peer.ask("prompts/get", name=prompt["name"])["messages"][0]["content"]["text"]
        assert peer.ask("prompts/get", name="other")["code"] == -32602
        assert peer.read(path="absent") == ("absent is not a file", True)
        for arguments in ({}, {"path": 1}, {"path": "a", "more": 1}):
            assert peer.read(**arguments)[0].startswith("bad arguments")
        assert read_faults() == []
        assert "doctor" in peer.read(path="do:exit")[0]
        assert read_faults()[0]["where"] == "tool read"
        switch(more="[not toml")
        assert peer.hear()["method"] == "notifications/tools/list_changed"
        refusal = peer.ask("tools/call", name="read", arguments={"path": "do:print"})
        assert refusal == {"code": -32602, "message": "no active hook offers the tool 'read'"}


def test_requests_piped_in_are_all_answered_though_the_input_ends_at_once(switch, repo):
    switch("toy-tools")
    repo.write({"do:nap": "slow"})

    def call(number, path):
        return {"id": number, "method": "tools/call", "params": {"name": "read", "arguments": {"path": path}}}

    messages = [
        {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18", **HELLO}},
        {"method": "notifications/initialized"},
        call(1, "do:sleep"),
        {"method": "notifications/cancelled", "params": {"requestId": 1}},
        {"id": 2, "method": "tools/call", "params": []},
        call("last", "do:nap"),
    ]
    lines = "\ufeff" + "\r\n\n{not json\n".join(json.dumps({"jsonrpc": "2.0", **each}) for each in messages)
    output = command("agent-hooks", "mcp", stdin=lines, cwd=repo.path).stdout
    replies = {reply["id"]: reply for reply in map(json.loads, output.splitlines())}
    assert replies[0]["result"]["serverInfo"]["name"] == "agent-hooks"
    assert replies.keys() == {0, 2, "last", None}
    assert (replies[2]["error"]["code"], replies[None]["error"]["code"]) == (-32602, -32700)
    assert replies["last"]["result"]["content"][0]["text"] == "slow"


def test_the_official_client_hears_of_new_tools_through_a_subscription(switch, repo):
    from mcp import Client, StdioServerParameters

    switch()

    async def talk():
        server = StdioServerParameters(
            command="agent-hooks", args=["mcp"], cwd=repo.path, env=dict(os.environ)
        )
        async with Client(server) as client, client.listen(tools_list_changed=True) as changes:
            assert client.protocol_version == "2026-07-28"
            assert (await client.list_tools()).tools == []
            switch("toy-tools")
            await asyncio.wait_for(anext(aiter(changes)), 60)
            assert [tool.name for tool in (await client.list_tools()).tools] == ["read"]

    asyncio.run(talk())


def test_every_version_that_is_announced_is_served_as_the_official_types_require(switch, repo):
    from mcp_types.methods import validate_server_result
    from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS

    switch("toy-tools")
    requests = {
        "tools/list": {},
        "tools/call": {"name": "read", "arguments": {"path": "absent"}},
        "prompts/list": {},
        "prompts/get": {"name": "agent-hooks"},
    }
    with serving(repo.path, version="2099-01-01") as peer:
        assert peer.hello["protocolVersion"] == LATEST_HANDSHAKE_VERSION
        announced = peer.ask("server/discover")["supportedVersions"]
        assert announced == list(KNOWN_PROTOCOL_VERSIONS)
        for version in announced:
            meta = (
                {"_meta": {VERSION_KEY: version, CAPABILITIES_KEY: {}}}
                if version in MODERN_PROTOCOL_VERSIONS
                else {}
            )
            if not meta:
                assert peer.ask("initialize", protocolVersion=version, **HELLO)["protocolVersion"] == version
            for method, params in requests.items():
                validate_server_result(method, version, peer.ask(method, **params, **meta))
        refusal = peer.ask("tools/list", _meta={VERSION_KEY: "2099-01-01"})
        assert (refusal["code"], refusal["data"]["supported"]) == (-32022, announced)


def test_a_malformed_message_gets_an_error_and_the_next_an_answer(repo):
    malformed = {
        "[]": -32600,
        "7": -32600,
        '{"id": 1}': -32600,
        '{"id": [], "method": "ping"}': -32600,
        "[" * 100_000: -32700,
        '{"id": 1, "method": "resources/list"}': -32601,
        '{"id": 1, "method": "tools/call", "params": {"name": []}}': -32602,
        '{"id": 1, "method": "tools/call", "params": {"name": "read", "arguments": "a"}}': -32602,
        '{"id": 1, "method": "ping", "params": {"_meta": "a"}}': -32602,
    }
    with serving(repo.path) as peer:
        for line, code in malformed.items():
            print(line, file=peer.process.stdin, flush=True)
            assert peer.hear()["error"]["code"] == code, line[:80]
        assert peer.ask("ping") == {}


def test_a_batch_is_answered_as_one_under_the_version_that_has_batches(switch, repo):
    switch("toy-tools")
    repo.write({"a.txt": "text"})
    notification = {"method": "notifications/initialized"}
    batch = [
        {"id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {"path": "a.txt"}}},
        {"id": 2, "method": "tools/call", "params": {"name": "read", "arguments": {"path": "do:sleep"}}},
        {"method": "notifications/cancelled", "params": {"requestId": 2}},
        notification,
        {"id": 3, "method": "ping"},
        {"id": 4, "method": "initialize"},
        7,
    ]
    with serving(repo.path, "2025-03-26") as peer:
        peer.say([notification])  # gets no answer, not even an empty list
        peer.say(batch)
        replies = {reply["id"]: reply for reply in peer.hear()}
        assert replies.keys() == {1, 3, 4, None}
        assert (replies[1]["result"]["content"][0]["text"], replies[3]["result"]) == ("text", {})
        assert replies[4]["error"]["code"] == replies[None]["error"]["code"] == -32600
        peer.say([])
        assert peer.hear()["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("version", "has_id"), [("2024-11-05", True), ("2025-06-18", True), ("2025-11-25", False)]
)
def test_other_versions_refuse_a_batch_with_a_null_id_only_where_the_id_is_required(repo, version, has_id):
    with serving(repo.path, version) as peer:
        peer.say([{"id": 1, "method": "ping"}])
        reply = peer.hear()
        assert (reply["error"]["code"], "id" in reply) == (-32600, has_id)


def test_a_stateless_request_must_name_its_version_and_its_capabilities(repo):
    version, capabilities = {VERSION_KEY: "2026-07-28"}, {CAPABILITIES_KEY: {}}
    requests = [
        ("tools/list", version),
        ("server/discover", capabilities),
        ("server/discover", version | capabilities),
    ]
    lines = [json.dumps({"id": 1, "method": method, "params": {"_meta": meta}}) for method, meta in requests]
    output = command("agent-hooks", "mcp", stdin="\n".join([*lines, "{"]), cwd=repo.path).stdout
    *refused, answered, unreadable = map(json.loads, output.splitlines())
    assert [reply["error"]["code"] for reply in refused] == [-32602, -32602]
    assert answered["result"]["resultType"] == "complete"
    assert unreadable.keys() == {"jsonrpc", "error"}


def test_a_long_message_is_refused_before_it_ends(repo):
    with serving(repo.path) as peer:
        start = '{"jsonrpc": "2.0", "id": 9, "method": "ping", "params": {"a": "'
        print(start + "x" * MAX_MESSAGE_BYTES, end="", file=peer.process.stdin, flush=True)
        refusal = peer.hear()
        assert (refusal["id"], refusal["error"]["message"]) == (9, TOO_LONG)
        print("x" * MAX_MESSAGE_BYTES + '"}}', file=peer.process.stdin)
        assert peer.ask("ping") == {}


def test_an_input_with_no_end_stops_the_server(repo):
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run(
            ["agent-hooks", "mcp"], stdin=endless, capture_output=True, text=True, cwd=repo.path, timeout=60
        )
    assert (done.returncode, done.stderr) == (2, f"agent-hooks mcp: {TOO_LONG}, and does not end\n")


@pytest.mark.parametrize(
    ("misdeed", "limit", "sign"),
    [
        ("do:sleep", "server._LAST_ANSWER_SECONDS", "input closed"),
        ("do:spin", "_STUCK_CPU_SECONDS", "in misbehave"),
    ],
)
def test_the_server_ends_with_its_input_though_a_tool_never_returns(switch, repo, misdeed, limit, sign):
    """Only the limit under test is short, so that the other cannot come first on a busy machine."""
    switch("toy-tools")
    impatient = (
        "from agent_hooks.serve import mcp;"
        "mcp._STUCK_CPU_SECONDS = mcp.server._LAST_ANSWER_SECONDS = 600;"
        f"mcp.{limit} = 1; mcp._HEARTBEAT_SECONDS = 0.01;"
        "mcp.serve_mcp()"
    )
    call = {"id": 1, "method": "tools/call", "params": {"name": "read", "arguments": {"path": misdeed}}}
    done = subprocess.run(
        [sys.executable, "-c", impatient],
        input=json.dumps(call),
        capture_output=True,
        text=True,
        cwd=repo.path,
        timeout=60,
    )
    assert sign in done.stdout + done.stderr


def test_listing_the_tools_imports_nothing_slow(switch, repo, tmp_path):
    switch()
    with (
        (tmp_path / "imports").open("w") as log,
        serving(repo.path, flags=["-Ximporttime"], stderr=log) as peer,
    ):
        peer.ask("tools/list")
    imported = {line.rpartition("|")[2].strip() for line in (tmp_path / "imports").read_text().splitlines()}
    assert "agent_hooks.serve.mcp.server" in imported
    assert imported.isdisjoint({"mcp", "asyncio", "numpy", "jsonschema", "typer"})
