"""The MCP server's CPU time with its child processes, beside ripgrep's. Linux only.

    python benchmarks/server_speed.py CHECKOUT PROGRAM... [--model DIR] [--sessions N]

Each PROGRAM is an `agent-hooks`, such as an earlier release and this one. Ratios are to the first.
DIR is the folder that `models pull` prints.
With N sessions, only their start on a cold cache is measured, beside that of one.
The checkout is cloned first, and each program gets new caches.
"""

import argparse
import json
import math
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

# Each question, with the word that an agent might have given to ripgrep.
QUESTIONS = {
    "Why does the server restart when the config file changes?": "restart",
    "How is a circular import handled when a module is updated?": "circular",
    "What decides whether a small asset is inlined or written to disk?": "inline",
    "Where are environment variables with a prefix exposed to the client?": "prefix",
    "How does the cache know that dependencies must be bundled again?": "hash",
    "When is a request for a file outside the root refused?": "outside",
    "How are CSS modules turned into JavaScript exports?": "cssModules",
    "What happens when the websocket connection to the browser is lost?": "reconnect",
    "In which order are plugins sorted before their hooks run?": "enforce",
    "How is a glob import expanded at build time?": "importGlob",
    "Why are source maps missing the original content?": "sourcesContent",
    "How does the preview server pick a port that is free?": "strictPort",
}
FIRST_SESSION = (
    "How is the manifest of a library build written?",
    "Why is a worker script bundled on its own?",
    "How does the proxy rewrite the origin header?",
    "Which conditions are used to resolve a package's exports?",
)
OPENING_QUESTION = "Where is the log level chosen?"
TICKS = os.sysconf("SC_CLK_TCK")
QUIET_SECONDS, QUIET_CPU_SECONDS = 4, 0.1


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=process.stdin)
        self.request("tools/list")

    def request(self, method: str, **params: object) -> dict:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(message), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, text: str, argument: str = "") -> None:
        argument = argument or ("question" if tool == "lecter" else "prompt")
        result = self.request("tools/call", name=tool, arguments={argument: text})
        assert not result["isError"], result

    def seconds(self) -> float:
        """Its own CPU time, that of the children that have ended, and that of those still running."""
        return sum(sum(map(int, stat[11:15])) for stat in self._family()) / TICKS

    def megabytes(self) -> float:
        return sum(int(stat[21]) for stat in self._family()) * resource.getpagesize() / 1e6

    def is_busy(self) -> bool:
        """A child of low priority may get no CPU time for a while, on a busy machine."""
        return any(stat[0] in "RD" for stat in self._family())

    def _family(self) -> Iterator[list[str]]:
        waiting = [str(self.process.pid)]
        for pid in waiting:
            try:
                yield Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()
                for children in Path("/proc", pid, "task").glob("*/children"):
                    waiting += children.read_text().split()
            except OSError:  # it has just ended
                continue


@contextmanager
def serving(program: Path, clone: Path, environment: dict[str, str]) -> Iterator[Server]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "mcp"], cwd=clone, env=environment, text=True, **pipes) as process:
        yield Server(process)


def wait_until_idle(servers: list[Server]) -> float:
    """Their CPU seconds by then."""
    before = -math.inf
    while True:
        now = sum(server.seconds() for server in servers)
        if now - before <= QUIET_CPU_SECONDS * len(servers) and not any(map(Server.is_busy, servers)):
            return now
        before = now
        time.sleep(QUIET_SECONDS)


def milliseconds_each(
    server: Server, call: Callable[[str], None], questions: Collection[str] = QUESTIONS
) -> float:
    start = server.seconds()
    for question in questions:
        call(question)
    return 1000 * (server.seconds() - start) / len(questions)


def measure_calls(server: Server, clone: Path) -> dict[str, float]:
    edited = max(clone.glob("**/src/**/*.ts"), key=lambda path: path.stat().st_size)

    def edit_and_ask(question: str) -> None:
        with edited.open("a") as file:
            file.write(f"export function added{time.time_ns()}() {{}}\n")
        server.call("lecter", question)

    warming = wait_until_idle([server])
    for tool in ("lecter", "repo_map"):
        server.call(tool, OPENING_QUESTION)
    grep = partial(server.call, "lecter", argument="grep")
    grep("logLevel")
    figures = {
        "a later session: warming up, s": warming,
        "lecter, a new question, ms": milliseconds_each(server, lambda text: server.call("lecter", text)),
        "lecter, asked again, ms": milliseconds_each(server, lambda text: server.call("lecter", text)),
        "lecter, a pattern, ms": milliseconds_each(server, grep, QUESTIONS.values()),
        "repo_map, ms": milliseconds_each(server, lambda text: server.call("repo_map", text)),
        "lecter, after an edit, ms": milliseconds_each(server, edit_and_ask),
        "memory after the calls, MB": server.megabytes(),
    }
    subprocess.run(["git", "checkout", "-q", "."], cwd=clone, check=True)
    return figures


@contextmanager
def new_home(program: Path, clone: Path, model: Path | None) -> Iterator[dict[str, str]]:
    """The environment of a user who has just enabled both hooks."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "ORT_DISABLE_TELEMETRY": "1"}
        setup = [["enable", hook, "--force"] for hook in ("genome", "evidence")]
        for arguments in [*setup, *([["models", "pull", "--from", model]] if model else [])]:
            subprocess.run([program, *arguments], cwd=clone, env=environment, check=True, capture_output=True)
        yield environment


def measure_start(servers: list[Server]) -> dict[str, float]:
    return {
        f"warming up, {len(servers)} at once, s": wait_until_idle(servers),
        f"largest of {len(servers)} before a call, MB": max(server.megabytes() for server in servers),
    }


def measure_sessions(program: Path, clone: Path, model: Path | None, sessions: int) -> dict[str, float]:
    figures = {}
    for count in (1, sessions):
        with new_home(program, clone, model) as environment, ExitStack() as stack:
            servers = [stack.enter_context(serving(program, clone, environment)) for _ in range(count)]
            figures |= measure_start(servers)
    return figures


def measure(program: Path, clone: Path, model: Path | None) -> dict[str, float]:
    with new_home(program, clone, model) as environment:
        with serving(program, clone, environment) as server:
            figures = measure_start([server])
            ask = partial(server.call, "lecter")
            figures["lecter, the first call, ms"] = milliseconds_each(server, ask, [OPENING_QUESTION])
            figures["lecter, the next four, ms"] = milliseconds_each(server, ask, FIRST_SESSION)
        with serving(program, clone, environment) as server:
            return figures | measure_calls(server, clone)


def ripgrep_milliseconds(clone: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for word in QUESTIONS.values():
        subprocess.run(["rg", "-in", word, "."], cwd=clone, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (sum(after[:2]) - sum(before[:2])) / len(QUESTIONS)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--sessions", type=int)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "-q", "--shared", options.checkout, clone], check=True)
        run = partial(measure_sessions, sessions=options.sessions) if options.sessions else measure
        results = [run(program.absolute(), clone, options.model) for program in options.programs]
        for name, first in results[0].items():
            cells = [f"{result[name]:8.1f} ({result[name] / first:.2f}x)" for result in results[1:]]
            print(f"{name:<36}{first:8.1f}", *cells)
        print(f"{'ripgrep, one word, ms':<36}{ripgrep_milliseconds(clone):8.1f}")


if __name__ == "__main__":
    main()
