"""The cost of `ask`: whole processes, in CPU seconds with their children, and peak memory.

    python benchmarks/evidence_speed.py CHECKOUT [--earlier PYTHON] [--aider PYTHON] [--model DIR]

The comparisons are those of map_speed.py.
DIR is the folder that `agent-hooks models pull` prints. The checkout is cloned first, and the caches are new.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from map_speed import HEADING, Cost, add_comparisons, commands, measure, print_rows

QUESTIONS = (
    "Why does the server restart when the config file changes?",
    "How is a circular import handled when a module is updated?",
    "What decides whether a small asset is inlined or written to disk?",
    "Where are environment variables with a prefix exposed to the client?",
    "How does the cache know that dependencies must be bundled again?",
    "When is a request for a file outside the root refused?",
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--model", type=Path)
    add_comparisons(parser)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "clone")
        subprocess.run(["git", "clone", "-q", options.checkout, clone], check=True)
        (clone / ".git/info/exclude").write_text(".aider*\n")

        def ask(question: str, *flags: str) -> dict[str, Cost]:
            programs = commands(options, "ask", *flags).items()
            return {
                name: measure([*command, question], clone, Path(scratch, name)) for name, command in programs
            }

        print(HEADING)
        print_rows("cold, lexical", [ask(QUESTIONS[0], "--wait")])
        print_rows("warm, lexical", [ask(question) for question in QUESTIONS[1:]])
        if options.model:
            for name, pull in commands(options, "models", "pull", "--from", options.model).items():
                if "pull" in pull:
                    subprocess.run(
                        pull, env={"HOME": str(Path(scratch, name))}, check=True, capture_output=True
                    )
            print_rows("nothing embedded", [ask(QUESTIONS[0])])
            print_rows("embedding the rest", [ask(QUESTIONS[0], "--wait")])
            print_rows("warm, embeddings", [ask(question) for question in QUESTIONS[1:]])


if __name__ == "__main__":
    main()
