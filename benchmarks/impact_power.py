"""How often `impact` gives a verdict when there is nothing to find, and how soon it finds a planted saving.

Arms are assigned at random to the public sessions, which are then looked at after each day on which one began.

    python benchmarks/impact_power.py CLONES KEY WORK
"""

import argparse
import statistics
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from clones import export_logs, find_clone, read_key

from agent_hooks.evaluate.impact.comparison import Distribution, Sample, compare, distribution_of, sample_of
from agent_hooks.evaluate.impact.counts import Work
from agent_hooks.evaluate.impact.measuring import measure_work
from agent_hooks.evaluate.impact.summary import MEASURES
from replay_corpus import read_corpus

SAVING = 0.3
Row = tuple[str, str, Work]
"""A session's day, its repository and its work."""


def read_rows(clones: Path, key: Path, work: Path) -> list[Row]:
    saved = work / "impact-rows.json"
    if not saved.exists():
        rows = []
        for repo, sessions in read_key(key).items():
            clone = find_clone(clones, repo)
            logs = export_logs(clone, sessions, work / repo.replace("/", "+"))
            rows += [
                (f"{session.started:%F}", repo, measure_work(session))
                for session in read_corpus(clone, [logs])
                if session.started and session.steps
            ]
        saved.write_bytes(msgspec.json.encode(sorted(rows, key=lambda row: row[0])))
    return msgspec.json.decode(saved.read_bytes(), type=list[Row])


def first_verdict(rows: list[Row], measure: str, off: np.ndarray, rng=None) -> tuple[str, int]:
    """The first verdict other than `unclear`, and the sessions by then. With `rng`, the on arm saves 30%."""
    values = [list(MEASURES[measure].values(work)) for _, _, work in rows]
    if rng is not None:
        values = [
            each if is_off else rng.binomial(each, 1 - SAVING).tolist()
            for each, is_off in zip(values, off, strict=True)
        ]
    sample = sample_of([(is_off, 50, each) for is_off, each in zip(off, values, strict=True)])
    kept = np.cumsum([bool(each) for each in values])
    for last in {day: number for number, (day, _, _) in enumerate(rows)}.values():
        so_far = Sample(*(column[: kept[last]] for column in sample))
        if (verdict := compare(so_far, MEASURES[measure].error_rate).verdict) != "unclear":
            return verdict, last + 1
    return "unclear", len(rows)


def false_verdicts(rows: list[Row], runs: int, rng) -> str:
    wrong = Counter()
    for _ in range(runs):
        off = rng.random(len(rows)) < 0.5
        found = [measure for measure in MEASURES if first_verdict(rows, measure, off)[0] != "unclear"]
        wrong.update([*found, "any"] if found else [])
    return ", ".join(f"{key} {wrong[key] / runs:.1%}" for key in (*MEASURES, "any"))


def distribution(rows: list[Row], measure: str) -> Distribution:
    """What `impact` assumes until it has sessions of its own."""
    values = [MEASURES[measure].values(work) for _, _, work in rows]
    return distribution_of(sample_of([(number % 2 == 0, 50, each) for number, each in enumerate(values)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("clones", "key", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--runs", type=int, default=1000)
    args = parser.parse_args()
    rows, rng = read_rows(args.clones, args.key, args.work), np.random.default_rng(0)
    print(f"{len(rows):,} sessions on {len({day for day, _, _ in rows})} days")
    for measure in MEASURES:
        print("{}, in logarithms: mean {:.2f}, spread {:.2f}".format(measure, *distribution(rows, measure)))
    print(f"Runs with a verdict and no effect, of {args.runs:,}: {false_verdicts(rows, args.runs, rng)}")
    for repo, size in Counter(repo for _, repo, _ in rows).most_common(3):
        own = [row for row in rows if row[1] == repo]
        print(f"  {repo} alone ({size} sessions): {false_verdicts(own, args.runs, rng)}")
    runs = args.runs // 5
    for measure in MEASURES:
        ends = [first_verdict(rows, measure, rng.random(len(rows)) < 0.5, rng) for _ in range(runs)]
        sizes = [size if verdict == "better" else np.inf for verdict, size in ends]
        print(
            f"A 30% saving in {measure}: found in {np.isfinite(sizes).mean():.0%} of {runs} runs; in half by "
            f"{statistics.median(sizes):.0f} sessions, and in four of five by {sorted(sizes)[runs * 4 // 5]:.0f}"
        )


if __name__ == "__main__":
    main()
