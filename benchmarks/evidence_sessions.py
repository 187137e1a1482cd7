"""Lecter's trial and its account on public sessions, by repository and by kind of case.

    python benchmarks/evidence_sessions.py CLONE...

Each clone has an `entire/checkpoints/v1` branch. The baseline is the agent's own search for a search run, and BM25
for a prompt.
"""

import argparse
from pathlib import Path

from agent_hooks.base.repo import find_repo
from agent_hooks.evaluate.replay.harness import ReplayOptions
from agent_hooks.evaluate.replay.report import HookReport
from agent_hooks.evaluate.replay.run import run_replay
from agent_hooks.gate.gate import Gate


def print_rows(name: str, report: HookReport) -> None:
    for kind, each in {**report.kinds, "both": report}.items():
        low, high = each.interval
        controls = ", ".join(f"{control}: {score:.1f}" for control, score in each.controls.items())
        print(
            f"| {name} | {kind} | {each.cases:,} | {each.baseline:.1f} | {controls} | {each.score:.1f} "
            f"| {each.gain:+.1f} ({low:.1f} to {high:.1f}) | {each.fixes}, {each.breaks} |"
        )
    if worth := report.worth:
        for part_name, part in {**worth.parts, "in all": worth}.items():
            print(f"  {part_name}: ceiling {part.ceiling:.0f} steps, cost {part.cost:.0f}")
        print(f"  break-even {worth.break_even}% {worth.interval}: {report.verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    options = ReplayOptions(names=["evidence"], named=True, leaves_receipts=False)
    gates = [Gate(find_repo(clone)) for clone in arguments.clones]
    report = run_replay(gates, options, pooled=True, jobs=arguments.jobs)
    pooled = report.hooks["evidence"]
    print(f"Judge {pooled.judge}: {pooled.verdict}")
    print("| Repository | Cases of | Cases | Baseline | Controls | Lecter | Gain | Fixes, breaks |")
    for each in report.repositories:
        print_rows(each.repository, each.hooks["evidence"])
    print_rows("pooled", pooled)


if __name__ == "__main__":
    main()
