"""Play real errors to real agents, alone and with triage. Record each agent's first reaction, and its whole wait.

    python benchmarks/triage_hosts.py RESULTS.jsonl --play alone --play triage [--host NAME]... [--write]

A first reaction is to an error that comes once. A wait runs from the first failed request to the last one, when an
error that should end the turn keeps coming. Agents use their default models.

The agents come from the `node_modules` in TEST_AGENTS_DIR, and the model is the mock of `tests/agents`. Run this
with no network. Each result is appended to RESULTS as it comes, so a run that was stopped resumes.
"""

import argparse
import ast
import contextlib
import csv
import hashlib
import itertools
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from agent_hooks.plugin import Failure
from triage.rule.patterns import built_in
from triage.rule.rule import apply_rule
from triage.trial.agents import REACTIONS_FILE, Reaction, rates
from triage.trial.trials import by_status

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))

from agents.drivers import DRIVERS, on_default_model  # noqa: E402
from agents.mock_model import MockModel, Say, Use, _Handler  # noqa: E402

SAMPLE_SIZE = 60
WAITS_AT_ONCE = 4
"""An agent that waits uses no CPU."""
ARMS = ("alone", "triage")
PROMPT = "Fix the invoice total"
TIMEOUT = 400
"""Seconds. An agent may wait for two minutes before it retries."""

LONGEST_WAIT = 600
"""An agent that is still retrying after this many seconds is stopped."""


class Host(NamedTuple):
    name: str
    package: str
    server_args: Sequence[str] = ()
    """These start an agent that is slow to start as a server, which gives each error a new session."""


HOSTS = {
    "claude-code": Host("Claude Code", "@anthropic-ai/claude-code"),
    "codex": Host("Codex", "@openai/codex"),
    "pi": Host(
        "pi", "@earendil-works/pi-coding-agent", ["--mode", "rpc", "--provider", "mock", "--model", "m"]
    ),
    "opencode": Host("opencode", "opencode-ai", ["acp"]),
    "opencode-2": Host("opencode", "@opencode/cli", ["acp"]),
    "gemini-cli": Host("Gemini CLI", "@google/gemini-cli", ["--acp"]),
    "copilot-cli": Host("Copilot CLI", "@github/copilot", ["--acp", "--no-auto-update"]),
}
WITH_SHIMS = ("pi", "opencode", "opencode-2")
"""These get triage from `install`. The others get it from a gateway."""

Row = dict[str, Any]


def modules() -> Path:
    return Path(os.environ["TEST_AGENTS_DIR"], "node_modules")


def sample() -> list[Row]:
    """Check rows that have an HTTP error status, one of each family and action, chosen by their ids' hashes."""
    rows = map(json.loads, (ROOT / "triage/data/errors/check.jsonl").read_bytes().splitlines())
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


class FailingModel(Model):
    """Answers every request of a turn with the error, and notes when."""

    def __init__(self, row: Row) -> None:
        super().__init__()
        self.row, self.times = row, []

    def step_for(self, request: Any) -> Any:
        if not request.tools:
            return MockModel.step_for(self, request)
        self.times.append(time.monotonic())
        raise PlayError


def _length(request: Any) -> int:
    return len(request.body.get("messages") or request.body.get("input") or request.body["contents"])


class Agent(contextlib.ExitStack):
    """One agent in a home folder of its own."""

    def __init__(self, host: str, arm: str, model: Model, folder: Path) -> None:
        super().__init__()
        self.host, self.model, self.project, home = host, model, folder / "project", folder / "home"
        ripgrep = modules().glob("@openai/codex-*/vendor/*/codex-path")
        path = [home / "bin", modules() / "node/bin", *ripgrep, Path(sys.executable).parent, os.defpath]
        self.env = {"HOME": str(home), "LANG": "C.UTF-8", "PATH": os.pathsep.join(map(str, path))}
        subprocess.run(["git", "init", "-q", self.project], env=self.env, check=True)
        behind_gateway = arm == "triage" and host not in WITH_SHIMS
        self.driver = on_default_model(DRIVERS[host](self._start_gateway() if behind_gateway else model.url))
        self.env |= self.driver.env | {"NODE_COMPILE_CACHE": str(folder / "node-cache")}
        program = modules() / (self.driver.program or f".bin/{self.driver.executable}")
        (home / "bin").mkdir(parents=True)
        (home / "bin" / self.driver.executable).symlink_to(program.resolve(strict=True))
        for name, text in self.driver.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace("PROJECT", str(self.project)))
        if arm == "triage":
            self._suite("enable", "triage", "--force").communicate()
            if not behind_gateway:
                self._suite("install", host.removesuffix("-2")).communicate()

    def _suite(self, *args: str) -> "subprocess.Popen[str]":
        options = {
            "cwd": self.project,
            "env": self.env,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
        }
        return subprocess.Popen(["agent-hooks", *args], text=True, **options)

    def _start_gateway(self) -> str:
        gateway = self.enter_context(self._suite("gateway", "--upstream", self.model.url))
        self.callback(gateway.kill)
        return gateway.stdout.readline().strip()

    @contextlib.contextmanager
    def started(self, args: Sequence[str], stdin: int) -> Iterator["subprocess.Popen[str]"]:
        with (self.project.parent / "stderr").open("w") as stderr:
            process = subprocess.Popen(
                [self.driver.executable, *args],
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
        with self.started(HOSTS[self.host].server_args, subprocess.PIPE) as process:
            client = PiClient(process) if self.host == "pi" else AcpClient(process, self.project)
            for row in rows:
                reactions = self.model.begin(row)
                client.take_a_turn()
                reactions.put("end")
                yield self._first(reactions)

    def run_to_the_end(self) -> None:
        with (
            self.started([*self.driver.args, PROMPT], subprocess.DEVNULL) as process,
            contextlib.suppress(subprocess.TimeoutExpired),
        ):
            process.wait(LONGEST_WAIT)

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


def exchange(process: "subprocess.Popen[str]", request: Row, is_reply: Callable[[Row], bool]) -> Row:
    """Send a line of JSON, and read lines up to the reply."""
    print(json.dumps(request), file=process.stdin, flush=True)
    watchdog = threading.Timer(TIMEOUT, os.killpg, (process.pid, signal.SIGKILL))
    watchdog.daemon = True
    watchdog.start()
    reply = next(
        filter(is_reply, (json.loads(line) for line in process.stdout if line.startswith("{"))), None
    )
    watchdog.cancel()
    return reply or sys.exit(f"the agent did not answer {request}")


class AcpClient:
    """Enough of the Agent Client Protocol to take a turn in a new session."""

    def __init__(self, process: "subprocess.Popen[str]", project: Path) -> None:
        self._process, self._project, self._ids = process, project, itertools.count(1)
        self._call("initialize", protocolVersion=1, clientCapabilities={})

    def take_a_turn(self) -> None:
        session = self._call("session/new", cwd=str(self._project), mcpServers=[])["result"]["sessionId"]
        self._call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": PROMPT}])

    def _call(self, method: str, **params: object) -> Row:
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return exchange(
            self._process, request, lambda each: each.get("id") == request["id"] and "method" not in each
        )


class PiClient:
    """The same for pi's own protocol."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process

    def take_a_turn(self) -> None:
        exchange(self._process, {"type": "new_session"}, lambda each: each.get("command") == "new_session")
        exchange(
            self._process, {"type": "prompt", "message": PROMPT}, lambda each: each["type"] == "agent_settled"
        )


def load(results: Path, measure: str = "reaction") -> dict[tuple[str, str, str], Any]:
    lines = map(json.loads, results.read_text().splitlines() if results.exists() else ())
    return {(line["host"], line["arm"], line["id"]): line[measure] for line in lines if measure in line}


def save(results: Path, host: str, arm: str, row: Row, **measures: object) -> None:
    with results.open("a") as file:
        file.write(json.dumps({"host": host, "arm": arm, "id": row["id"], **measures}) + "\n")


def play(host: str, arm: str, rows: list[Row], results: Path, *, reuse: bool) -> None:
    done = load(results)
    if not (rows := [row for row in rows if (host, arm, row["id"]) not in done]):
        return
    with (
        Model() as model,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Agent(host, arm, model, Path(folder)) as agent,
    ):
        each = agent.each_in_a_session if reuse and HOSTS[host].server_args else agent.each_in_a_process
        for row, reaction in zip(rows, each(rows), strict=True):
            if arm == "triage" and not agent.triage_decided():
                print(f"{host}: triage did not decide on {row['id']} in time, so play again", file=sys.stderr)
                continue
            save(results, host, arm, row, reaction=reaction)
        model.shutdown()
    print(f"{host}, {arm}: played {len(rows)}", file=sys.stderr)


def time_waits(host: str, arm: str, rows: list[Row], results: Path) -> None:
    """An agent whose first reaction was to end the turn has no wait, and is not run again."""
    first, timed = load(results), load(results, "seconds")

    def time_one(row: Row) -> None:
        with (
            FailingModel(row) as model,
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            Agent(host, arm, model, Path(folder)) as agent,
        ):
            agent.run_to_the_end()
            model.shutdown()
        seconds = round(model.times[-1] - model.times[0], 1)
        save(results, host, arm, row, seconds=seconds, requests=len(model.times))

    due = [
        row
        for row in rows
        if row["action"] == "end"
        and first.get(key := (host, arm, row["id"]), "end") != "end"
        and key not in timed
    ]
    with ThreadPoolExecutor(WAITS_AT_ONCE) as pool:
        list(pool.map(time_one, due))


def reactions(results: Path) -> Iterator[Reaction]:
    """The results of each agent that has been played every error in both arms."""
    done, timed, rows = load(results), load(results, "seconds"), sample()
    for key, host in HOSTS.items():
        if all((key, arm, row["id"]) in done for arm in ARMS for row in rows):
            version = json.loads((modules() / host.package / "package.json").read_bytes())["version"]
            for row in rows:
                played = (done[key, arm, row["id"]] for arm in ARMS)
                waits = (
                    None if row["action"] != "end" else 0.0 if done[each] == "end" else timed.get(each)
                    for each in ((key, arm, row["id"]) for arm in ARMS)
                )
                yield Reaction(
                    key.removesuffix("-2"),
                    f"{host.name} {version}",
                    row["id"],
                    row["action"],
                    *played,
                    *waits,
                )


def without_an_agent() -> Iterator[Reaction]:
    """What the trial scores, on the same errors: the status code alone, and triage's decisions."""
    for row in sample():
        failure = Failure(message=response_body(row["message"])[0], status=row["status"])
        decided = apply_rule(failure, built_in(), None, 1).action
        yield Reaction("", "no agent", row["id"], row["action"], by_status(None, failure), decided)


def report(found: list[Reaction]) -> None:
    print(
        f"{'':22} {'right %':>17} {'harmful %':>17} {'mean wait, s':>17}\n{'':22}"
        + f" {'alone':>8} {'triage':>8}" * 3,
        " fixes breaks",
    )
    for agent, _, *percents in rates(found):
        changes = [
            (row.alone == row.right, row.with_triage == row.right) for row in found if row.agent == agent
        ]
        counts = f"{changes.count((False, True)):6} {changes.count((True, False)):6}"
        print(f"{agent:22}", *(f"{percent:8.1f}" for percent in percents), counts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("--play", action="append", choices=ARMS, default=[])
    parser.add_argument("--host", action="append", choices=list(HOSTS))
    parser.add_argument("--first", type=int, default=SAMPLE_SIZE, help="play only this many errors")
    parser.add_argument("--no-reuse", action="store_true", help="start a new process for every error")
    parser.add_argument("--no-waits", action="store_true", help="record only first reactions")
    parser.add_argument("--write", action="store_true", help="replace the results that ship in the package")
    args = parser.parse_args()
    for arm, host in itertools.product(args.play, args.host or HOSTS):
        play(host, arm, sample()[: args.first], args.results, reuse=not args.no_reuse)
        if not args.no_waits:
            time_waits(host, arm, sample()[: args.first], args.results)
    found = list(reactions(args.results))
    report([*found, *without_an_agent()])
    if args.write:
        with REACTIONS_FILE.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([Reaction._fields, *found])


if __name__ == "__main__":
    main()
