"""Many hooks at once on a cold cache: how long the agents wait, how many get a map, and the CPU time that it takes.

python benchmarks/map_concurrent.py CHECKOUT PROGRAM... [--hooks N]

Each PROGRAM is an `agent-hooks`. The waits are wall time, so the machine must be idle. Needs a Unix system.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from map_scale import wait_for_indexer

PROMPT = "Add a test for error handling in the request parser"


def measure(program: Path, checkout: Path, hooks: int, home: str) -> str:
    options = {"cwd": checkout, "env": {"PATH": os.environ["PATH"], "HOME": home}, "capture_output": True}
    subprocess.run([program, "enable", "genome", "--force"], check=True, **options)

    def hook(session: int) -> tuple[float, bool]:
        event = {"hook_event_name": "UserPromptSubmit", "session_id": str(session), "prompt": PROMPT}
        data = json.dumps(event | {"cwd": str(checkout)}).encode()
        started = time.monotonic()
        reply = subprocess.run([program, "hook", "claude-code"], input=data, check=True, **options)
        return time.monotonic() - started, b"Repository map" in reply.stdout

    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with ThreadPoolExecutor(hooks) as pool:
        waits, answers = zip(*pool.map(hook, range(hooks)), strict=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    wait_for_indexer(Path(home))
    return f"{sum(answers)} of {hooks} | {median(waits):.1f} | {max(waits):.1f} | {seconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--hooks", type=int, default=20)
    arguments = parser.parse_args()
    print(f"| Program | Got a map | Median wait, s | Longest, s | CPU s of the hooks |\n|---{'|--:' * 4}|")
    for program in arguments.programs:
        with tempfile.TemporaryDirectory() as home:
            row = measure(program.absolute(), arguments.checkout.absolute(), arguments.hooks, home)
        print(f"| {program} | {row} |", flush=True)


if __name__ == "__main__":
    main()
