"""Complete packets on real issues: does the answer to an issue's text hold every function that its fix edited?

    python benchmarks/evidence_issues.py ISSUES CLONES

Each line of ISSUES is a labelled question with a `repo` and a `base_commit`, such as those of SWE-bench Lite. CLONES
holds the repositories. The Python files are searched, with no history, and with the model if one is pulled.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from clones import find_clone

from agent_hooks.plugin import Runtime
from evidence.lecter import Lecter
from evidence.loading import NO_TIME_LIMITS
from evidence.trials.labelled import Question, RequiredLines, read_questions


def unpack_python_files(clone: Path, commit: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    archive = folder.with_suffix(".zip")
    subprocess.run(["git", "-C", clone, "archive", "-0", "-o", archive, commit, "*.py"], check=True)
    shutil.unpack_archive(archive, folder)


def score(question: Question, folder: Path) -> tuple[bool, bool]:
    """Whether the packet is complete, and whether it is with what its index names."""
    packet = Lecter(Runtime.open(folder), NO_TIME_LIMITS).ask(question.question).packet
    required = [RequiredLines(each, (folder / each.path).read_bytes()) for each in question.required]
    return (
        all(each.is_covered(packet.citations) for each in required),
        all(each.is_covered([*packet.citations, *packet.more]) for each in required),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("issues", type=Path)
    parser.add_argument("clones", type=Path)
    arguments = parser.parse_args()
    rows = map(json.loads, arguments.issues.read_text("utf-8").splitlines())
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for row, question in zip(rows, read_questions(arguments.issues), strict=True):
            if not (clone := find_clone(arguments.clones, row["repo"])):
                parser.error(f"{arguments.clones} has no clone of {row['repo']}")
            folder = Path(scratch, row["repo"].partition("/")[2])
            unpack_python_files(clone, row["base_commit"], folder)
            results.append(score(question, folder))
    complete, named = map(sum, zip(*results, strict=True))
    print(f"{len(results)} issues: {complete} complete, {named} complete or named")


if __name__ == "__main__":
    main()
