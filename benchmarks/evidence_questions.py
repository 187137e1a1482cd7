"""Complete packets on the labelled questions, and what the size of discovery's pool is worth.

    python benchmarks/evidence_questions.py PACKAGES [SET...]

Each package is downloaded into PACKAGES, by pip or npm, unless it is there. The whole unpacked package is
searched, with the model if one is pulled. The sets are in benchmarks/questions/, and the default is those
for tuning.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from agent_hooks.plugin import Case, Runtime, Tally
from evidence.live import local_judge
from evidence.trials.question_tables import tables
from evidence.trials.questions import score_questions

QUESTIONS = Path(__file__).with_name("questions")


def unpacked(packages: Path, package: str, version: str, registry: str) -> Path:
    folder = packages / f"{package.lstrip('@').replace('/', '-')}-{version}"
    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", f"{package}=={version}"]
        command = pip if registry == "pypi" else ["npm", "pack", f"{package}@{version}"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        (archive,) = Path(scratch).iterdir()
        shutil.unpack_archive(archive, Path(scratch, "in"), "zip" if registry == "pypi" else "gztar")
        shutil.move(Path(scratch, "in" if registry == "pypi" else "in/package"), folder)
    return folder


def score(packages: Path, file: Path, **settings: int) -> list[Case]:
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    cases = []
    for package in dict.fromkeys((row["package"], row["version"], row["registry"]) for row in rows):
        runtime = Runtime.open(unpacked(packages, *package), {"evidence": settings})
        cases += [each for each in score_questions(file, runtime) if isinstance(each, Case)]
    return cases


def report(name: str, cases: list[Case]) -> None:
    counted = [case for case in cases if not case.apart]
    complete, baseline = sum(case.hook for case in counted), sum(case.baseline for case in counted)
    print(f"\n== {name}: {complete} of {len(counted)} complete; BM25 {baseline}")
    for table in tables(
        Tally(cases=counted, apart=[case for case in cases if case.apart], skipped=Counter())
    ):
        print(f"{table.title}: {' | '.join(table.columns)}")
        for row in table.rows:
            print("  ", " | ".join(f"{cell:.0f}" if isinstance(cell, float) else str(cell) for cell in row))


def report_pool(size: int, cases: list[Case]) -> None:
    counted = [case for case in cases if not case.apart]
    found = sum(all(stage != "never discovered" for _, stage in case.facts["lost"]) for case in counted)
    shown = sum(case.facts["variants"]["two stages"]["bytes"] for case in counted) // len(counted)
    complete = sum(case.hook for case in counted)
    print(f"pool of {size}: all items discovered for {found}, {complete} complete, {shown:,} bytes shown")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("packages", type=Path)
    parser.add_argument("sets", nargs="*", default=["dev", "tune", "tune2"])
    parser.add_argument("--pools", type=int, nargs="+", default=[], help="score these pool sizes instead")
    arguments = parser.parse_args()
    arguments.packages.mkdir(parents=True, exist_ok=True)
    files = [QUESTIONS / f"{name}.jsonl" for name in arguments.sets]
    print("judge:", local_judge(Runtime.open(arguments.packages)))
    for size in arguments.pools:
        report_pool(
            size, [case for file in files for case in score(arguments.packages, file, candidates=size)]
        )
    for file in [] if arguments.pools else files:
        report(file.stem, score(arguments.packages, file))


if __name__ == "__main__":
    main()
