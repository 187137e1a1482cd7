"""The map's cost: whole processes, in CPU seconds with their children, and peak memory.

python benchmarks/map_speed.py CHECKOUT... [--earlier PYTHON] [--aider PYTHON]

To compare, give the interpreter of an environment that has an earlier release, or aider-chat 0.86.2. The programs take
turns, and ratios are to this one. Each checkout is cloned first, so it is left as it was. Needs a system with `wait4`.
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
HEADING = "| Run | Program | CPU s | Ratio | MB |\n|---|---|--:|--:|--:|"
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
        if process.returncode or output.seek(0, os.SEEK_END) < 200:
            sys.exit(f"{command[0]} gave no answer:\n{said[-2000:]}")
    peak = int(said) if said.strip().isdigit() else usage.ru_maxrss
    return Cost(usage.ru_utime + usage.ru_stime, peak / KILOBYTE / 1024)


def add_comparisons(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--earlier", type=Path, metavar="PYTHON")
    parser.add_argument("--aider", type=Path, metavar="PYTHON")


def commands(options: argparse.Namespace, *arguments: str) -> dict[str, list[str | Path]]:
    """For each program, the command that takes a prompt as its last argument."""
    found: dict[str, list[str | Path]] = {"this": [sys.executable, "-P", "-c", OURS, *arguments]}
    if options.earlier:
        found["earlier"] = [options.earlier.absolute(), "-P", "-c", OURS, *arguments]
    if options.aider:
        found["aider's map"] = [options.aider.absolute(), "-P", "-c", AIDER]
    return found


def print_rows(label: str, rounds: list[dict[str, Cost]]) -> None:
    """The median of each program's rounds."""
    costs = {
        name: Cost(*map(median, zip(*(each[name] for each in rounds), strict=True))) for name in rounds[0]
    }
    for name, (seconds, megabytes) in costs.items():
        ratio = seconds / costs["this"].seconds
        print(f"| {label} | {name} | {seconds:.2f} | {ratio:.2f} | {megabytes:.0f} |", flush=True)


def compare(checkout: Path, scratch: Path, programs: dict[str, list[str | Path]]) -> None:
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

    def each(prompt: str) -> dict[str, Cost]:
        return {name: measure([*command, prompt], clone, home / name) for name, command in programs.items()}

    def edit_and_map(prompt: str) -> dict[str, Cost]:
        edited.write_bytes(edited.read_bytes() + b"\n\n")
        return each(prompt)

    label = f"{checkout.name} ({len(files):,} files)"
    print_rows(f"{label}, cold", [each(PROMPTS[0])])
    print_rows(f"{label}, warm", [each(prompt) for prompt in PROMPTS[1:] * WARM_ROUNDS])
    print_rows(f"{label}, after an edit", [edit_and_map(prompt) for prompt in PROMPTS[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    add_comparisons(parser)
    options = parser.parse_args()
    print(HEADING)
    for checkout in options.checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            compare(checkout.absolute(), Path(scratch), commands(options, "map", "--prompt"))


if __name__ == "__main__":
    main()
