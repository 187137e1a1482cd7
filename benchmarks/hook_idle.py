"""What a hook with nothing to add costs, in bare Python starts. The target is four at most.

    python benchmarks/hook_idle.py [--runs N] [--earlier PROGRAM]

Whole processes are timed in turn, in a scratch home, and the medians of their CPU times are compared.
PROGRAM is the `agent-hooks` of an earlier release.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

TARGET = 4
PROGRAM = Path(sysconfig.get_path("scripts"), "agent-hooks")


def cpu_seconds(command: list[str], event: dict[str, str], home: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    env = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    subprocess.run(
        command, input=json.dumps(event), text=True, env=env, cwd=home, capture_output=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def make_home(path: Path, config: str) -> Path:
    """A home that holds a repository of one file, and the given config."""
    subprocess.run(["git", "init", "-q", path / "project"], check=True)
    (path / "project/app.py").write_text("def main():\n    pass\n")
    if config:
        (path / ".config/agent-hooks").mkdir(parents=True)
        (path / ".config/agent-hooks/config.toml").write_text(config)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--earlier", type=Path)
    options = parser.parse_args()
    on = "enabled = true\nforce = true\n"
    situations = {
        "another event": ("SessionStart", f"[genome]\n{on}"),
        "session already served": ("UserPromptSubmit", f"[genome]\n{on}"),
        "no config": ("UserPromptSubmit", ""),
        "config, no context hook enabled": ("UserPromptSubmit", f"[triage]\n{on}"),
        "enabled, no receipt": ("UserPromptSubmit", "[genome]\nenabled = true\n"),
    }
    programs = {"": PROGRAM} | ({", earlier": options.earlier.absolute()} if options.earlier else {})
    cases = {"bare Python": ([sys.executable, "-c", "pass"], "", "")} | {
        name + release: ([str(program), "hook", "claude-code"], *situation)
        for name, situation in situations.items()
        for release, program in programs.items()
    }
    times: dict[str, list[float]] = {name: [] for name in cases}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        homes = {
            name: make_home(Path(scratch, str(n)), case[2]) for n, (name, case) in enumerate(cases.items())
        }
        for _ in range(options.runs + 1):
            for name, (command, kind, _) in cases.items():
                event = {"hook_event_name": kind, "session_id": "1", "cwd": str(homes[name] / "project")}
                event |= {"prompt": "Fix the main function", "source": "startup"}
                times[name].append(cpu_seconds(command, event, homes[name]))
    # The first run fills caches.
    medians = {name: statistics.median(each[1:]) for name, each in times.items()}
    for name, seconds in medians.items():
        starts = seconds / medians["bare Python"]
        print(
            f"{name:42} {seconds * 1000:5.1f} ms  {starts:4.2f} starts{'  MISSED' if starts > TARGET else ''}"
        )


if __name__ == "__main__":
    main()
