"""The map on generated repositories of up to 100,000 files and as many commits.

python benchmarks/map_scale.py [--sizes N...] [--keep FOLDER]

For each size: the wall time of `agent-hooks hook claude-code` on a cold cache, and again once the index is whole;
and the CPU time and memory of `agent-hooks map`, cold and warm. Needs a system with `wait4`.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from map_speed import measure

COMMAND = Path(sysconfig.get_path("scripts"), "agent-hooks")
TOPICS = (
    "order",
    "user",
    "cart",
    "price",
    "stock",
    "mail",
    "search",
    "report",
    "audit",
    "token",
    "queue",
    "image",
)
PROMPT = "The price of a cart is wrong after a stock audit"


def path_of(number: int) -> str:
    return f"src/area{number // 2500}/part{number // 50}/{TOPICS[number % len(TOPICS)]}{number}.py"


def source(number: int, version: int) -> str:
    """A module that uses three earlier ones, most often the earliest."""
    chance = random.Random(number)
    used = sorted({int(number * chance.random() ** 4) for _ in range(3)})
    lines = [f"from {path_of(each)[4:-3].replace('/', '.')} import Thing{each}" for each in used]
    lines += [f"VERSION = {version}", f"class Thing{number}:"]
    for each in used:
        one, other = chance.sample(TOPICS, 2)
        lines += [
            f"    def {one}_for_{other}(self, {other}):",
            f"        return Thing{each}().{other}_total({other})",
        ]
    return "\n".join([*lines, ""])


def import_stream(size: int) -> Iterator[str]:
    chance = random.Random(0)
    for commit in range(size):
        numbers = [chance.randrange(size)] if commit else range(size)
        subject = f"Fix the {' '.join(chance.sample(TOPICS, 2))}"
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {1_600_000_000 + commit * 60} +0000\n"
        yield f"data {len(subject)}\n{subject}\n"
        for number in numbers:
            text = source(number, commit)
            yield f"M 100644 inline {path_of(number)}\ndata {len(text)}\n{text}\n"


def generate(folder: Path, size: int) -> None:
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    stream = "".join(import_stream(size)).encode()
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream, check=True)
    subprocess.run(["git", "-C", folder, "reset", "-q", "--hard"], check=True)


def hook(folder: Path, home: Path) -> str:
    """The seconds that the agent waits, and the files that it gets."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    subprocess.run(
        [COMMAND, "enable", "genome", "--force"], cwd=folder, env=environment, capture_output=True, check=True
    )
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": os.urandom(8).hex(),
        "cwd": str(folder),
        "prompt": PROMPT,
    }
    started = time.monotonic()
    reply = subprocess.run(
        [COMMAND, "hook", "claude-code"],
        input=json.dumps(event).encode(),
        env=environment,
        capture_output=True,
        check=True,
    )
    return f"{time.monotonic() - started:.2f} ({reply.stdout.count(b'.py')})"


def wait_for_indexer(home: Path) -> None:
    time.sleep(2)
    for lock in home.rglob("*.warm.lock"):
        FileLock(lock).acquire().lock.release()


def run(folder: Path, home: Path) -> list[str]:
    cells = [hook(folder, home)]
    wait_for_indexer(home)
    cells.append(hook(folder, home))
    wait_for_indexer(home)
    shutil.rmtree(home)
    costs = [measure([COMMAND, "map", "--prompt", prompt], folder, home) for prompt in ("mail queue", PROMPT)]
    cache = sum(file.stat().st_size for file in home.rglob("*.sqlite")) / 2**20
    return [*cells, *(f"{cost.seconds:.1f} | {cost.megabytes:.0f}" for cost in costs), f"{cache:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="where generated repositories are kept between runs")
    arguments = parser.parse_args()
    print("| Files and commits | Cold hook, s (files) | Warm hook, s (files) ", end="")
    print(f"| Cold map, CPU s | MB | Warm map, CPU s | MB | Cache, MB |\n{'|--:' * 8}|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (arguments.keep or Path(scratch)).absolute() / f"generated-{size}"
            if not folder.exists():
                generate(folder, size)
            print(f"| {size:,} | {' | '.join(run(folder, Path(scratch, 'home')))} |", flush=True)


if __name__ == "__main__":
    main()
