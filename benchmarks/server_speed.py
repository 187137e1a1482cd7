"""The MCP server's CPU time with its child processes, beside ripgrep's. Linux only.

    python benchmarks/server_speed.py CHECKOUT PROGRAM... [--model DIR] [--sessions N]

Each PROGRAM is an `agent-hooks`, such as an earlier release and this one. Ratios are to the first.
Once they are warm, the programs take turns at each call, so that all meet the same load.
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
EXPRESSIONS = (
    r"function \w*[Rr]estart",
    r"\bcircular\b",
    r"\w+Plugin\(",
    r"import .* from 'node:url'",
    r"TODO|FIXME|XXX",
    r"class \w+ extends",
    r"(sourcesContent|sourceRoot)",
    r"\.strictPort\b",
    r"resolveId\(|transformRequest\(",
    r"^export async function create",
    r"[a-z]+Cache\.get",
    r"(?i)websocket",
)
FIRST_SESSION = (
    "How is the manifest of a library build written?",
    "Why is a worker script bundled on its own?",
    "How does the proxy rewrite the origin header?",
    "Which conditions are used to resolve a package's exports?",
)
OPENING_QUESTION = "Where is the log level chosen?"
TICKS = os.sysconf("SC_CLK_TCK")
QUIET_SECONDS, QUIET_CPU_SECONDS = 4, 0.1
SETTLING_SECONDS = 0.05
"""After an edit. A file that has only just changed costs more, and only the first program would pay that."""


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
    servers: list[Server],
    tool: str,
    texts: Collection[str],
    argument: str = "",
    before_each: Callable[[], None] = lambda: None,
) -> list[float]:
    starts = [server.seconds() for server in servers]
    for number, text in enumerate(texts):
        before_each()
        for server in servers[:: -1 if number % 2 else 1]:
            server.call(tool, text, argument)
    return [
        1000 * (server.seconds() - start) / len(texts) for server, start in zip(servers, starts, strict=True)
    ]


def measure_calls(servers: list[Server], clone: Path) -> dict[str, list[float]]:
    edited = max(clone.glob("**/src/**/*.ts"), key=lambda path: path.stat().st_size)

    def edit() -> None:
        with edited.open("a") as file:
            file.write(f"export function added{time.time_ns()}() {{}}\n")
        time.sleep(SETTLING_SECONDS)

    warming = [wait_until_idle([server]) for server in servers]
    each = partial(milliseconds_each, servers)
    for tool in ("lecter", "repo_map"):
        each(tool, [OPENING_QUESTION])
    each("lecter", ["logLevel"], "grep")
    words = list(QUESTIONS.values())
    return {
        "a later session: warming up, s": warming,
        "lecter, a new question, ms": each("lecter", QUESTIONS),
        "lecter, asked again, ms": each("lecter", QUESTIONS),
        "lecter, a new word as pattern, ms": each("lecter", words, "grep"),
        "lecter, a new expression, ms": each("lecter", EXPRESSIONS, "grep"),
        "lecter, those words again, ms": each("lecter", words * 3, "grep"),
        "lecter, those expressions again, ms": each("lecter", EXPRESSIONS * 3, "grep"),
        "repo_map, ms": each("repo_map", QUESTIONS),
        "lecter, after an edit, ms": each("lecter", QUESTIONS, before_each=edit),
        "memory after the calls, MB": [server.megabytes() for server in servers],
    }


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


def measure_first_session(program: Path, clone: Path, environment: dict[str, str]) -> dict[str, float]:
    with serving(program, clone, environment) as server:
        return measure_start([server]) | {
            "lecter, the first call, ms": milliseconds_each([server], "lecter", [OPENING_QUESTION])[0],
            "lecter, the next four, ms": milliseconds_each([server], "lecter", FIRST_SESSION)[0],
        }


def measure(programs: list[Path], clone: Path, model: Path | None) -> dict[str, list[float]]:
    with ExitStack() as stack:
        setups = [(each, clone, stack.enter_context(new_home(each, clone, model))) for each in programs]
        first = by_name([measure_first_session(*setup) for setup in setups])
        return first | measure_calls([stack.enter_context(serving(*setup)) for setup in setups], clone)


def by_name(results: list[dict[str, float]]) -> dict[str, list[float]]:
    return {name: [result[name] for result in results] for name in results[0]}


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
        programs = [program.absolute() for program in options.programs]
        if options.sessions:
            figures = by_name(
                [measure_sessions(each, clone, options.model, options.sessions) for each in programs]
            )
        else:
            figures = measure(programs, clone, options.model)
        for name, (first, *others) in figures.items():
            cells = [f"{other:8.1f} ({other / first:.2f}x)" for other in others]
            print(f"{name:<36}{first:8.1f}", *cells)
        print(f"{'ripgrep, one word, ms':<36}{ripgrep_milliseconds(clone):8.1f}")


if __name__ == "__main__":
    main()
