"""CPU time of a first `replay-eval`, beside an earlier release's, and as the sessions grow tenfold.

    python benchmarks/replay_speed.py first CLONE --program OLD/bin/replay-eval --program replay-eval --model DIR
    python benchmarks/replay_speed.py scale CLONE LOGS

Each run has an empty home folder. Its time includes git and the workers. The programs of `first` run at the same
time, because CPU time grows with the machine's load, and they should all meet the same load.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

FACTOR = 10


def timed(program: str, args: list, model: Path | None = None) -> tuple[float, dict]:
    """The CPU seconds of one cold run, and its report."""
    with tempfile.TemporaryDirectory() as home:
        if model:
            shutil.copytree(model, Path(home, ".cache/agent-hooks/models", model.name))
        variables = {"HOME": home, "PATH": os.environ["PATH"]}
        with subprocess.Popen([program, "--json", *args], env=variables, stdout=subprocess.PIPE) as process:
            report = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime, report


def first(options: argparse.Namespace) -> None:
    programs = options.program or ["replay-eval"]
    for model in dict.fromkeys([None, options.model]):
        with ThreadPoolExecutor(len(programs)) as threads:
            runs = list(threads.map(partial(timed, args=["--repo", options.clone], model=model), programs))
        for program, (seconds, report) in zip(programs, runs, strict=True):
            cases = ", ".join(f"{name} {hook['cases']}" for name, hook in report["hooks"].items())
            figures = f"{seconds:.1f} s ({seconds / runs[0][0]:.2f}x)"
            print(f"{program}, {'with' if model else 'no'} model: {figures}; cases: {cases}", flush=True)


def scale(options: argparse.Namespace) -> None:
    """Every tenth log, and then all of them."""
    logs = sorted(options.logs.iterdir())
    logs = logs[: len(logs) // FACTOR * FACTOR]
    times = []
    for some in (logs[::FACTOR], logs):
        seconds, report = timed("replay-eval", ["--repo", options.clone, "--jobs", "1", *some])
        times.append(seconds)
        corpus = report["corpus"]
        print(
            f"{corpus['sessions']} sessions, {corpus['steps']['total']:,} steps: {seconds:.1f} s", flush=True
        )
    print(f"{FACTOR} times the sessions took {times[1] / times[0]:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("first")
    command.add_argument("clone", type=Path, help="a clone that carries Entire's logs")
    command.add_argument("--program", action="append", help="a replay-eval to time; default: the one on PATH")
    command.add_argument(
        "--model", type=Path, help="a pulled embedding model's folder, to time runs with it too"
    )
    command.set_defaults(run=first)
    command = commands.add_parser("scale")
    command.add_argument("clone", type=Path)
    command.add_argument("logs", type=Path, help="a folder of the clone's logs")
    command.set_defaults(run=scale)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
