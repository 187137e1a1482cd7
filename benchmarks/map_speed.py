"""The map's cost beside aider's RepoMap: whole processes, CPU seconds with their children, and peak memory.

python benchmarks/map_speed.py AIDER_PYTHON CHECKOUT... [--earlier PYTHON]

AIDER_PYTHON is the interpreter of an environment that has aider-chat 0.86.2, and PYTHON that of an earlier release
to compare with. Each checkout is cloned first, so it is left as it was. Needs a system with `wait4`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

PROMPTS = (
    "The config loader ignores the base path when the server restarts",
    "Comments before a closing bracket are dropped when printing",
    "Add a test for error handling in the request parser",
    "Why is the plugin context created twice for each module?",
)
# As aider's own coder calls it, with a budget of 2,500 tokens counted as characters / 4, and no model or chat.
AIDER = """
import os, re, subprocess, sys
from aider.repomap import RepoMap

class Quiet:
    def read_text(self, name, silent=False):
        with open(name, encoding="utf-8", errors="replace") as file:
            return file.read()
    def tool_output(self, *args, **options): pass
    tool_warning = tool_error = tool_output
    def token_count(self, text): return len(text) // 4

names = subprocess.run(["git", "ls-files", "-z"], capture_output=True, text=True).stdout.split("\\0")[:-1]
mapper = RepoMap(map_tokens=2500, root=os.getcwd(), main_model=Quiet(), io=Quiet())
words = set(re.split(r"\\W+", sys.argv[1]))
print(mapper.get_repo_map([], [os.path.abspath(name) for name in names], mentioned_idents=words))
"""
# Linux reports the largest process of a family, and the map's parser runs beside the map: so add the two.
OURS = """
import atexit, resource, sys
def report():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(sum(usage.ru_maxrss for usage in usages), file=sys.stderr)
atexit.register(report)
from agent_hooks._main import agent_hooks
agent_hooks()
"""
WARM_ROUNDS = 5  # nothing is cached by prompt
KILOBYTE = 1024 if sys.platform == "darwin" else 1


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str | Path], folder: Path, home: Path) -> Cost:
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
        if process.returncode or output.seek(0, os.SEEK_END) < 1000:
            sys.exit(f"{command[0]} made no map:\n{said[-2000:]}")
    peak = int(said) if said.strip().isdigit() else usage.ru_maxrss
    return Cost(usage.ru_utime + usage.ru_stime, peak / KILOBYTE / 1024)


def compare(aider: Path, checkout: Path, scratch: Path, pythons: dict[str, str | Path]) -> None:
    clone, home = scratch / "clone", scratch / "home"
    home.mkdir()
    subprocess.run(["git", "clone", "-q", checkout, clone], check=True)
    (clone / ".git/info/exclude").write_text(".aider*\n")
    files = (
        subprocess.run(["git", "ls-files"], cwd=clone, capture_output=True, check=True)
        .stdout.decode()
        .splitlines()
    )
    edited = clone / next(name for name in files if "src/" in name and name.endswith((".py", ".js", ".ts")))

    def each(prompt: str) -> list[Cost]:
        ours = [
            measure([python, "-P", "-c", OURS, "map", "--prompt", prompt], clone, home / name)
            for name, python in pythons.items()
        ]
        return [*ours, measure([aider, "-P", "-c", AIDER, prompt], clone, home)]

    runs = {
        "cold": [each(PROMPTS[0])],
        "warm, new prompt": [each(prompt) for prompt in PROMPTS[1:] * WARM_ROUNDS],
    }
    edited.write_bytes(edited.read_bytes() + b"\n\n")
    runs["after one edit"] = [each(PROMPTS[0])]
    for run, rounds in runs.items():
        *ours, theirs = (Cost(*map(median, zip(*side, strict=True))) for side in zip(*rounds, strict=True))
        for name, cost in zip(pythons, ours, strict=True):
            times = f"{cost.seconds:.2f} | {theirs.seconds:.2f} | {theirs.seconds / cost.seconds:.1f}"
            memory = f"{cost.megabytes:.0f} | {theirs.megabytes:.0f}"
            print(f"| {checkout.name} ({len(files):,}) | {run} | {name} | {times} | {memory} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aider_python", type=Path)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--earlier", type=Path)
    arguments = parser.parse_args()
    pythons = {"this": sys.executable} | (
        {"earlier": arguments.earlier.absolute()} if arguments.earlier else {}
    )
    print("| Repository (files) | Run | Release | Map, s | aider, s | Ratio | Map, MB | aider, MB |")
    print(f"|---|---|---{'|--:' * 5}|")
    for checkout in arguments.checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            compare(arguments.aider_python.absolute(), checkout.absolute(), Path(scratch), pythons)


if __name__ == "__main__":
    main()
