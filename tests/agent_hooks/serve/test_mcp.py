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

from agent_hooks._base.faults import read_faults

HELLO = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


class Peer:
    def __init__(self, process):
        self.process = process

    def send(self, method, **more):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **more}) + "\n")
        self.process.stdin.flush()

    def hear(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(method, id=method, params=params)
        reply = self.hear()
        assert reply["id"] == method
        return reply.get("result") or reply["error"]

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
        assert peer.ask("server/discover")["code"] == -32601
        assert peer.ask("initialize", protocolVersion=version, **HELLO)["serverInfo"]["name"] == "agent-hooks"
        peer.send("notifications/initialized")
        yield peer
    assert process.returncode == 0


@pytest.mark.parametrize("mode", ["auto", "2026-07-28"])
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
        listed = peer.ask("tools/list")
        assert peer.ask("tools/list") == listed  # the first came before the SDK, and this from it
        assert peer.read(path="do:print") == ("fine", False)
        assert "doctor" in peer.ask("prompts/get", name=prompt["name"])["messages"][0]["content"]["text"]
        assert peer.read(path="absent") == ("absent is not a file", True)
        for arguments in ({}, {"path": 1}, {"path": "a", "more": 1}):
            assert peer.read(**arguments)[0].startswith("bad arguments")
        assert read_faults() == []
        assert "doctor" in peer.read(path="do:exit")[0]
        assert read_faults()[0]["where"] == "tool read"
        switch(more="[not toml")
        assert peer.hear()["method"] == "notifications/tools/list_changed"
        assert peer.read(path="do:print") == ("no active hook offers the tool 'read'", True)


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
    assert "error" in replies[2]
    assert replies["last"]["result"]["content"][0]["text"] == "slow"


def test_the_opening_does_not_wait_for_the_sdk(repo, tmp_path):
    with (
        (tmp_path / "imports").open("w") as log,
        serving(repo.path, flags=["-Ximporttime"], stderr=log) as peer,
    ):
        peer.ask("tools/list")
    imported = (tmp_path / "imports").read_text()
    assert "agent_hooks._serve.mcp.opening" in imported
    assert "mcp_types" not in imported


def test_the_sdk_negotiates_a_version_that_the_opening_does_not_know(repo):
    with serving(repo.path, version="2099-01-01") as peer:
        assert peer.ask("tools/list") == {"tools": []}
