"""Whether other repositories' logs are skipped in a pooled folder, and a repository's own are kept.

python benchmarks/corpus_pooling.py CLONES KEY --logs FOLDER [--cache FOLDER]
"""

import argparse
import random
import tempfile
from pathlib import Path

from clones import export_logs, find_clone, read_key

from replay_corpus import read_corpus

FROM_EACH = 10
"""How many logs of each other repository join the pool."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("key", type=Path)
    parser.add_argument("--logs", type=Path, required=True, help="where exported logs are kept between runs")
    parser.add_argument("--cache", type=Path, help="where parsed logs are kept between runs")
    arguments = parser.parse_args()
    clones, logs = {}, {}
    for repo, key in read_key(arguments.key).items():
        if clone := find_clone(arguments.clones, repo):
            folder = export_logs(clone, key, arguments.logs / repo.replace("/", "+"))
            clones[repo], logs[repo] = clone, sorted(folder.iterdir())
    print(
        "| Repository | Own sessions | wrongly skipped | Others' logs | wrongly kept |\n|---|--:|--:|--:|--:|"
    )
    rows = []
    pick = random.Random(0).sample
    with tempfile.TemporaryDirectory() as scratch:
        for repo, clone in clones.items():
            others = [
                log
                for other in logs
                if other != repo
                for log in pick(logs[other], min(FROM_EACH, len(logs[other])))
            ]
            cache = arguments.cache or Path(scratch)
            alone = read_corpus(clone, logs[repo], cache=cache)
            own = len(alone) + alone.skipped["another repository's log"]
            kept = {Path(each.log) for each in read_corpus(clone, logs[repo] + others, cache=cache).summaries}
            rows.append((own, own - len(kept - set(others)), len(others), len(kept & set(others))))
            print(f"| {repo} | {' | '.join(map(str, rows[-1]))} |", flush=True)
    print(f"| All | {' | '.join(str(sum(column)) for column in zip(*rows, strict=True))} |")


if __name__ == "__main__":
    main()
