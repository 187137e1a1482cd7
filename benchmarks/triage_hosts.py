"""Play real errors to real agents, alone and with triage, and record each agent's first reaction.

    python benchmarks/triage_hosts.py RESULTS.jsonl --play alone --play triage [--host NAME]... [--write]

The agents come from the `node_modules` in TEST_AGENTS_DIR, and the model is the mock of `tests/agents`. Run this
with no network. Each result is appended to RESULTS as it comes, so a run that was stopped resumes.
"""

import argparse
import ast
import contextlib
import hashlib
import itertools
import json
import os
import queue
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from agents.drivers import DRIVERS  # noqa: E402
from agents.mock_model import MockModel, Say, Use, _Handler  # noqa: E402

SAMPLE_SIZE = 60
ARMS = ("alone", "triage")
PROMPT = "Fix the invoice total"
TIMEOUT = 400
"""Seconds. An agent may wait for two minutes before it retries."""
ACP_ARGS = {
    "gemini-cli": ["--acp", "-m", "gemini-2.5-pro"],
    "opencode": ["acp"],
    "opencode-2": ["acp"],
    "copilot-cli": ["--acp", "--allow-all-tools", "--no-auto-update"],
}
"""These agents are slow to start, so one process serves every error, each in a new session."""

Row = dict[str, Any]


def sample() -> list[Row]:
    """Check rows that have an HTTP error status, one of each family and action, chosen by their ids' hashes."""
    rows = map(json.loads, (ROOT / "triage/_data/errors/check.jsonl").read_bytes().splitlines())
    chosen: dict[tuple[str, str], Row] = {}
    for row in sorted(rows, key=lambda row: hashlib.sha256(row["id"].encode()).digest()):
        if (row["status"] or 0) >= 400:
            chosen.setdefault((row["family"], row["action"]), row)
    return list(chosen.values())[:SAMPLE_SIZE]


def response_body(message: str) -> tuple[str, str]:
    """A body and its media type: the page or object that the report quotes, or else its text as an error's message."""
    if "<html" in message.lower():
        return message, "text/html"
    quoted = message[message.find("{") : message.rfind("}") + 1]
    for parse in (json.loads, ast.literal_eval):
        with contextlib.suppress(ValueError, SyntaxError, TypeError):
            if isinstance(body := parse(quoted), dict) and body.keys() & {"error", "message", "detail"}:
                return json.dumps(body), "application/json"
    return json.dumps({"error": {"message": message}}), "application/json"


class PlayError(Exception):
    """Makes the handler answer with the error that is being played."""


class Handler(_Handler):
    def do_POST(self) -> None:
        try:
            super().do_POST()
        except PlayError:
            self._send(self.server.row["status"], *response_body(self.server.row["message"]))


class Model(MockModel):
    """Calls a tool twice, so that there is history to shrink, fails once, and notes the request that follows."""

    def __init__(self) -> None:
        super().__init__()
        self.RequestHandlerClass = Handler

    def begin(self, row: Row) -> "queue.SimpleQueue[str]":
        self.play(Use("no_such_tool", {"step": 1}), Use("no_such_tool", {"step": 2}))
        self.row, self.failed = row, None
        self.reactions: queue.SimpleQueue[str] = queue.SimpleQueue()
        return self.reactions

    def step_for(self, request: Any) -> Any:
        if self.failed and (request.compacts or request.tools):
            self.reactions.put(
                "shrink" if request.compacts or _length(request) < _length(self.failed) else "retry"
            )
            if not request.compacts:
                return Say("Done.")
        elif request.tools and not self.script:
            self.failed = request
            raise PlayError
        return super().step_for(request)

    def handle_error(self, *_: object) -> None:
        """An agent that is stopped resets its connections."""


def _length(request: Any) -> int:
    return len(request.body.get("messages") or request.body.get("input") or request.body["contents"])


class Agent:
    """One agent in a home folder of its own."""

    def __init__(self, host: str, arm: str, model: Model, folder: Path) -> None:
        self.host, self.model, self.driver = host, model, DRIVERS[host](model.url)
        self.project, home = folder / "project", folder / "home"
        modules = Path(os.environ["TEST_AGENTS_DIR"], "node_modules")
        ripgrep = modules.glob("@openai/codex-*/vendor/*/codex-path")
        program = modules / (self.driver.program or f".bin/{self.driver.executable}")
        (folder / "bin").mkdir()
        (folder / "bin" / self.driver.executable).symlink_to(program.resolve(strict=True))
        path = [folder / "bin", modules / "node/bin", *ripgrep, Path(sys.executable).parent, os.defpath]
        self.env = {"HOME": str(home), "LANG": "C.UTF-8", "PATH": os.pathsep.join(map(str, path))}
        self.env |= self.driver.env | {"NODE_COMPILE_CACHE": str(folder / "node-cache")}
        home.mkdir()
        for name, text in self.driver.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("PROJECT", str(self.project)))
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)
        self.command = [self.driver.executable]
        if arm == "triage":
            host = host.removesuffix("-2")
            self.command = ["agent-hooks", "run", host, "--"]
            for args in (["install", host], ["enable", "triage", "--force"]):
                subprocess.run(
                    ["agent-hooks", *args], cwd=self.project, env=self.env, check=True, capture_output=True
                )

    @contextlib.contextmanager
    def started(self, args: list[str], stdin: int) -> Iterator["subprocess.Popen[str]"]:
        with (self.project.parent / "stderr").open("w") as stderr:
            process = subprocess.Popen(
                [*self.command, *args],
                cwd=self.project,
                env=self.env,
                stdin=stdin,
                stdout=subprocess.PIPE if stdin == subprocess.PIPE else stderr,
                stderr=stderr,
                text=True,
                process_group=0,
            )
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def each_in_a_process(self, rows: list[Row]) -> Iterator[str]:
        for row in rows:
            reactions = self.model.begin(row)
            with self.started([*self.driver.args, PROMPT], subprocess.DEVNULL) as process:
                threading.Thread(target=_end_on_exit, args=(process, reactions), daemon=True).start()
                reaction = self._first(reactions)
            yield reaction

    def each_in_a_session(self, rows: list[Row]) -> Iterator[str]:
        with self.started(ACP_ARGS[self.host], subprocess.PIPE) as process:
            client = AcpClient(process)
            client.call("initialize", protocolVersion=1, clientCapabilities={})
            for row in rows:
                session = client.call("session/new", cwd=str(self.project), mcpServers=[])["result"][
                    "sessionId"
                ]
                reactions = self.model.begin(row)
                client.call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": PROMPT}])
                reactions.put("end")
                yield self._first(reactions)

    def triage_decided(self) -> bool:
        """Whether triage has made a decision, with no fault, since the last call."""
        state = Path(self.env["HOME"], ".local/state/agent-hooks")
        journal, faults = state / "triage/journal.jsonl", state / "faults.jsonl"
        decided = journal.exists() and '"succeeded": null' in journal.read_text() and not faults.exists()
        for file in (journal, faults):
            file.unlink(missing_ok=True)
        return decided

    def _first(self, reactions: "queue.SimpleQueue[str]") -> str:
        reaction = reactions.get(timeout=TIMEOUT)
        if self.model.failed is None:
            sys.exit(
                f"{self.host} ended before the error:\n{(self.project.parent / 'stderr').read_text()[-2000:]}"
            )
        return reaction


def _end_on_exit(process: "subprocess.Popen[str]", reactions: "queue.SimpleQueue[str]") -> None:
    process.wait()
    reactions.put("end")


class AcpClient:
    """Enough of the Agent Client Protocol to send a prompt and wait for its turn to end."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process, self._ids = process, itertools.count(1)

    def call(self, method: str, **params: object) -> Row:
        number = next(self._ids)
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        watchdog = threading.Timer(TIMEOUT, os.killpg, (self._process.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        messages = (json.loads(line) for line in self._process.stdout or () if line.startswith("{"))
        reply = next((each for each in messages if each.get("id") == number and "method" not in each), None)
        watchdog.cancel()
        return reply or sys.exit(f"the agent did not answer {method}")


def load(results: Path) -> dict[tuple[str, str, str], str]:
    lines = map(json.loads, results.read_text().splitlines() if results.exists() else ())
    return {(line["host"], line["arm"], line["id"]): line["reaction"] for line in lines}


def play(host: str, arm: str, rows: list[Row], results: Path, *, reuse: bool) -> None:
    done = load(results)
    if not (rows := [row for row in rows if (host, arm, row["id"]) not in done]):
        return
    with Model() as model, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        agent = Agent(host, arm, model, Path(folder))
        each = agent.each_in_a_session if reuse and host in ACP_ARGS else agent.each_in_a_process
        for row, reaction in zip(rows, each(rows), strict=True):
            if arm == "triage" and not agent.triage_decided():
                print(f"{host}: triage did not decide on {row['id']} in time, so play again", file=sys.stderr)
                continue
            with results.open("a") as file:
                print(
                    json.dumps({"host": host, "arm": arm, "id": row["id"], "reaction": reaction}), file=file
                )
        model.shutdown()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{host}, {arm}: played {len(rows)}; {used.ru_utime + used.ru_stime:.0f} CPU seconds so far",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--play", action="append", choices=ARMS, default=[])
    parser.add_argument("--host", action="append", choices=list(DRIVERS))
    parser.add_argument("--first", type=int, default=SAMPLE_SIZE, help="play only this many errors")
    parser.add_argument("--no-reuse", action="store_true", help="start a new process for every error")
    args = parser.parse_args()
    for arm, host in itertools.product(args.play, args.host or DRIVERS):
        play(host, arm, sample()[: args.first], args.results, reuse=not args.no_reuse)


if __name__ == "__main__":
    main()
