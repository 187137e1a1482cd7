"""Lecter's trial and its account on public sessions, for each size of a call with a pattern.

    python benchmarks/evidence_sessions.py CLONE... [--grep-bytes 3000 6000 12000]

Each clone has an `entire/checkpoints/v1` branch. BM25 and the control get the same bytes as Lecter, and a
prompt gets twice those of a pattern.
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
        print(
            f"| {name} | {kind} | {each.cases:,} | {each.baseline:.1f} | {each.best_control.score:.1f} "
            f"| {each.score:.1f} | {each.gain:+.1f} ({low:.0f} to {high:.0f}) |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path, nargs="+")
    parser.add_argument("--grep-bytes", type=int, nargs="+", default=[6000])
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    options = ReplayOptions(names=["evidence"], named=True, leaves_receipts=False)
    for size in arguments.grep_bytes:
        gates = [Gate(find_repo(clone), {"evidence": {"max_bytes": 2 * size}}) for clone in arguments.clones]
        report = run_replay(gates, options, pooled=True, jobs=arguments.jobs)
        pooled = report.hooks["evidence"]
        print(f"\n{size:,} bytes, judge {pooled.judge}: {pooled.verdict}")
        print("| Repository | Cases of | Cases | BM25 | Best control | Lecter | Gain |")
        for each in report.repositories:
            print_rows(each.repository, each.hooks["evidence"])
        print_rows("pooled", pooled)
        if worth := pooled.worth:
            for name, part in {**worth.parts, "in all": worth}.items():
                print(f"{name}: ceiling {part.ceiling:.0f} steps, cost {part.cost:.0f}", flush=True)


if __name__ == "__main__":
    main()
