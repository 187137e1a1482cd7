"""How many lines of real repositories are masked in text for a model, and how long that takes.

    python benchmarks/masking.py REPOSITORY... [--show]

It reads the files of each repository's HEAD that Lecter would search. `--show` prints each masked line.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from evidence.index.secret_files import has_secret_path
from genome.files.extensions import is_media, is_program, is_source
from genome.files.masking import mask_file
from replay_corpus.base import git

MAX_BYTES = 200_000


def files(repository: str) -> Iterator[tuple[str, str]]:
    listed = git.run(Path(repository), "ls-tree", "-rz", "HEAD").decode(errors="replace").split("\0")[:-1]
    with git.start(Path(repository), "cat-file", "--batch") as process:
        assert process.stdin
        assert process.stdout
        for entry, _, path in (each.partition("\t") for each in listed):
            if is_media(path) or has_secret_path(path):
                continue
            process.stdin.write(f"{entry.split()[2]}\n".encode())
            process.stdin.flush()
            *_, size = process.stdout.readline().split()
            if size.isdigit():  # a partial clone lacks some files
                data = process.stdout.read(int(size) + 1)[:-1]
                if len(data) < MAX_BYTES and b"\0" not in data:
                    yield path, data.decode(errors="replace")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    lines, masked, microseconds = Counter[str](), Counter[str](), Counter[str]()
    for repository in options.repositories:
        for path, text in files(repository):
            kind = "programs" if is_program(path) else "documents" if is_source(path) else "config and data"
            started = time.process_time()
            shown = mask_file(path, text)
            microseconds[kind] += round(1e6 * (time.process_time() - started))
            for before, after in zip(text.split("\n"), shown.split("\n"), strict=True):
                lines[kind] += 1
                masked[kind] += before != after
                if options.show and before != after:
                    print(f"{kind}\t{path}\t{after.strip()[:160]}")
    for kind, count in lines.items():
        print(
            f"{kind}: {masked[kind]:,} of {count:,} lines masked, {microseconds[kind] / count:.1f} µs a line"
        )


if __name__ == "__main__":
    main()
