"""Score triage on the bundled check rows, or on a JSONL file with `message`, `status` and `action` a line.

Nothing is fitted to the check rows. Whoever edits patterns should read these totals only, never the rows.
`triage_fresh.jsonl` holds more errors from public reports, model-labelled. They were in view while patterns were
written, so they can show a regression, and not how triage does on unseen errors. `triage_unseen.jsonl` holds errors
that should be retried, found and model-labelled after the patterns were written. Fit nothing to those either.
"""

import argparse
import json
import tempfile
from pathlib import Path

from agent_hooks.plugin import Failure, Runtime
from triage.corpus import check_rows
from triage.rule.kinds import ACTIONS, Action
from triage.rule.rule import decide
from triage.trial.trials import by_patterns, by_status, with_classifier

SIDES = {"status alone": by_status, "patterns": by_patterns, "with classifier": with_classifier}


def show(title: str, rows: list[tuple[Failure, Action]], runtime: Runtime) -> None:
    print(f"\n{title}: {len(rows)} rows")
    print(
        f"{'':16} {'right %':>8} {'shrink %':>9} {'retry %':>8} {'harmful %':>10} {'fixes':>6} {'breaks':>7}"
    )
    before = None
    for name, side in SIDES.items():
        right = [side(runtime, failure) == action for failure, action in rows]
        recall = {
            each: percent([ok for ok, row in zip(right, rows, strict=True) if row[1] == each])
            for each in ACTIONS
        }
        changes = list(zip(before or right, right, strict=True))
        print(
            f"{name:16} {percent(right):8.1f} {recall['shrink']:9.1f} {recall['retry']:8.1f} "
            f"{100 - recall['end']:10.1f} {changes.count((False, True)):6} {changes.count((True, False)):7}"
        )
        before = right
    for action in ("retry", "end"):
        stops = [decide(runtime, failure).stop_retries for failure, label in rows if label == action]
        print(f"retries stopped on {sum(stops)} of the {len(stops)} errors labelled {action}")


def percent(flags: list[bool]) -> float:
    return 100 * sum(flags) / len(flags) if flags else float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    file = parser.parse_args().file
    with tempfile.TemporaryDirectory() as no_repository:
        defaults = {
            "triage": {"patterns": [], "phrases": []},
            "triage-classifier": {"judge": "local", "min_confidence": 0.7},
        }
        runtime = Runtime.open(no_repository, defaults)
    if file:
        lines = [json.loads(line) for line in file.read_bytes().splitlines()]
        rows = [(Failure(message=row["message"], status=row.get("status")), row["action"]) for row in lines]
        show(file.name, rows, runtime)
        return
    for title, prefix in (("all check rows", ""), ("f families", "f"), ("g families", "g")):
        show(
            title,
            [(row.failure, row.action) for row in check_rows() if row.family.startswith(prefix)],
            runtime,
        )


if __name__ == "__main__":
    main()
