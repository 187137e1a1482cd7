"""The map's trial on public agent sessions, for each repository in a folder of clones.

python benchmarks/map_sessions.py CLONES [--key KEY] [--logs FOLDER]

With a key, the repositories and logs are the key's. Without one, every clone's logs are read from its
`entire/checkpoints/v1` branch.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean

from clones import export_logs, find_clone, read_key

from agent_hooks._replay import scoring
from agent_hooks.plugin import Bar, Case, Runtime
from genome._trial import CUT, EDITED, SIZES, coverage, score_session
from replay_corpus import read_corpus

LARGE_FILES = 800
SIGNALS = ("blend", "churn", "raw churn", "size", "centrality")


def corpora(clones: Path, key: Path | None, logs: Path) -> Iterator[tuple[str, Path, list[Path]]]:
    if key is None:
        for folder in sorted(filter(Path.is_dir, clones.iterdir())):
            yield folder.name, folder / "repo" if (folder / "repo/HEAD").is_file() else folder, []
        return
    for repo, sessions in read_key(key).items():
        if clone := find_clone(clones, repo):
            yield repo, clone, [export_logs(clone, sessions, logs / repo.replace("/", "+"))]


def score(clone: Path, logs: list[Path]) -> list[Case]:
    runtime = Runtime.open(clone)
    return [
        replace(outcome, group=session.id)
        for session in read_corpus(clone, logs, cache=runtime.cache_dir / "benchmark-logs")
        for outcome in score_session(runtime, session)
        if isinstance(outcome, Case) and outcome.kind == EDITED and not outcome.apart
    ]


def print_row(name: str, cases: list[Case]) -> None:
    result = scoring.score(cases)
    shares = f"{result.baseline:.1f} | {result.score:.1f} | {result.gain:+.1f}"
    verdict = scoring.verdict(result, Bar())
    print(
        f"| {name} | {result.cases} | {shares} | {result.fixes} | {result.breaks} | {verdict} |", flush=True
    )


def print_curves(title: str, cases: list[Case]) -> None:
    print(f"\n| {title} ({len(cases)} cases) | Cut | {' | '.join(map(str, SIZES))} |\n|---{'|--:' * 5}|")
    for signal in SIGNALS:
        print(
            f"| {signal} | {' | '.join(f'{coverage(cases, signal, size):.1f}' for size in (None, *SIZES))} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--key", type=Path)
    parser.add_argument("--logs", type=Path, help="where exported logs are kept between runs")
    arguments = parser.parse_args()
    print(
        f"| Repository | Cases | Centrality | Brief map | Gain | Fixes | Breaks | Verdict |\n|---{'|--:' * 6}|---|"
    )
    pooled: list[Case] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, clone, logs in corpora(arguments.clones, arguments.key, arguments.logs or Path(scratch)):
            if cases := score(clone, logs):
                print_row(name, cases)
                pooled += cases
    if not pooled:
        parser.error(f"no session in {arguments.clones} gave a case")
    print_row("Pooled", pooled)
    print_curves("All", pooled)
    if large := [case for case in pooled if case.facts["files"] >= LARGE_FILES]:
        print_curves(f"{LARGE_FILES} files or more", large)
        margin = 100 * mean(case.hook - case.controls["churn alone"] for case in large)
        print(f"\nThe brief map's gain over churn alone, with as many files: {margin:+.1f}")
        kept = {case.group: case.facts["core kept"] for case in large}.values()
        print(
            f"\nGain over raw churn at {CUT}: {coverage(large, 'blend') - coverage(large, 'raw churn'):+.1f}"
        )
        print(f"Most central files in the top {CUT}: mean {mean(kept):.1f}, least {min(kept)}")


if __name__ == "__main__":
    main()
