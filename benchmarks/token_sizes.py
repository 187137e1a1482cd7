"""How well bytes a token predict a prompt's logged growth, in repositories that the ratio was not measured on.

    python benchmarks/token_sizes.py CLONES [MORE_CLONES]

Both are folders of clones that carry Entire's logs branch. Each of CLONES is predicted from all the others of both.
No hook's text is in these logs, so tool results stand in for it:
lists of paths for a map, and other results for Lecter's answers.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from agent_hooks.base.dirs import cache_dir
from agent_hooks.evaluate.replay.token_sizes import TokenSizes, growth_sample
from replay_corpus import read_corpus
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Prices, session_calls

KINDS = ("all", "lists of paths", "other text")


def threads_in(clone):
    for session in read_corpus(
        clone / "repo" if (clone / "repo").is_dir() else clone, cache=cache_dir() / "corpus"
    ):
        calls = session_calls(session, Prices())
        yield from (calls.main, *(thread for _, thread in calls.others))


def samples_in(threads):
    samples = defaultdict(list)
    for before, call in (pair for thread in threads for pair in pairwise(thread)):
        if sample := growth_sample(before, call):
            samples["all"].append(sample)
            samples["lists of paths" if sample[0].is_paths else "other text"].append(sample)
    return samples


def print_row(name, rows):
    """`rows` has, for each kind of text, the bytes, logged tokens and estimated tokens of each step."""
    cells = []
    for kind in KINDS:
        logged, estimated = (sum(row[column] for row in rows[kind]) for column in (1, 2))
        cells.append(f"{estimated / logged - 1:+.1%} ({len(rows[kind]):,})" if logged else "-")
    size, logged = (sum(row[column] for row in rows["all"]) for column in (0, 1))
    cells += [
        f"{size / ratio / logged - 1:+.1%}" if logged else "-" for ratio in (DEFAULT_BYTES_PER_TOKEN, 4)
    ]
    print(f"| {' | '.join([name, *cells])} |")


def sizes_from(repositories):
    sizes = TokenSizes()
    for kind, size, tokens in (sample for samples in repositories for sample in samples["all"]):
        sizes.add(TokenSizes({kind: (1, size, tokens)}))
    return sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("more_clones", type=Path, nargs="?")
    options = parser.parse_args()

    tested = sorted(options.clones.iterdir())
    more = sorted(options.more_clones.iterdir()) if options.more_clones else []
    samples = {clone: samples_in(threads_in(clone)) for clone in tested + more}
    for (model, is_paths), (number, size, tokens) in sorted(sizes_from(samples.values()).sums.items()):
        print(f"{model}{', paths' * is_paths}: {size / tokens:.2f} bytes a token, from {number:,} steps")

    print(f"\n| Repository | {' | '.join(KINDS)} | all, at the default | all, at 4 |\n{'| --- ' * 6}|")
    pooled = defaultdict(list)
    for clone in tested:
        sizes = sizes_from(each for other, each in samples.items() if other != clone)
        rows = {
            name: [(size, tokens, sizes.cost({kind: size})) for kind, size, tokens in samples[clone][name]]
            for name in KINDS
        }
        print_row(clone.name, rows)
        for name in KINDS:
            pooled[name] += rows[name]
    print_row("Pooled", pooled)


if __name__ == "__main__":
    main()
