"""How well bytes a token predict a prompt's logged growth, on steps that the ratio was not measured on.

    python benchmarks/token_sizes.py CLONES [MORE_CLONES]

Both are folders of clones that carry Entire's logs branch. Each of CLONES is predicted from all the others of both.
The column "from its own earlier half" is closer to a real run, which measures the ratio in the user's own logs.
No hook's text is in these logs, so tool results stand in for it:
lists of paths for a map, and other results for Lecter's answers.
"""

import argparse
from itertools import pairwise
from pathlib import Path

from agent_hooks.base.dirs import cache_dir
from agent_hooks.evaluate.replay.token_sizes import TokenSizes, growth_sample
from replay_corpus import read_corpus
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Prices, session_calls


def samples_in(clone):
    """The kind of text, its bytes and its logged tokens, for each large result in order of the sessions."""
    repo = clone / "repo" if (clone / "repo").is_dir() else clone
    for session in read_corpus(repo, cache=cache_dir() / "corpus"):
        calls = session_calls(session, Prices())
        for thread in (calls.main, *(thread for _, thread in calls.others)):
            yield from filter(None, (growth_sample(before, call) for before, call in pairwise(thread)))


def sizes_from(samples):
    sizes = TokenSizes()
    for kind, size, tokens in samples:
        sizes.add(TokenSizes({kind: (1, size, tokens)}))
    return sizes


def estimates(samples, others):
    """For each column of the table, the estimated and the logged tokens of each step."""

    def by(sizes, some):
        return [(sizes.cost({kind: size}), tokens) for kind, size, tokens in some]

    sizes, half = sizes_from(others), len(samples) // 2
    return {
        "all steps": by(sizes, samples),
        "models that the others used": by(sizes, [each for each in samples if sizes.measured(each[0])]),
        "lists of paths": by(sizes, [each for each in samples if each[0].is_paths]),
        "from its own earlier half": by(sizes_from(samples[:half]), samples[half:]),
        "at the default": [(size / DEFAULT_BYTES_PER_TOKEN, tokens) for _, size, tokens in samples],
        "at 4": [(size / 4, tokens) for _, size, tokens in samples],
    }


def error(steps):
    if not steps:
        return "-"
    estimated, logged = map(sum, zip(*steps, strict=True))
    return f"{estimated / logged - 1:+.1%} ({len(steps):,})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("more_clones", type=Path, nargs="?")
    options = parser.parse_args()

    tested = sorted(options.clones.iterdir())
    more = sorted(options.more_clones.iterdir()) if options.more_clones else []
    samples = {clone: list(samples_in(clone)) for clone in tested + more}
    everything = sizes_from(sample for each in samples.values() for sample in each)
    for (model, is_paths), (number, size, tokens) in sorted(everything.sums.items()):
        print(f"{model}{', paths' * is_paths}: {size / tokens:.2f} bytes a token, from {number:,} steps")

    rows = {}
    for clone in tested:
        others = [sample for other, each in samples.items() if other != clone for sample in each]
        rows[clone.name] = estimates(samples[clone], others)
    columns = list(rows[tested[0].name])
    rows["Pooled"] = {column: [step for row in rows.values() for step in row[column]] for column in columns}
    print(f"\n| Repository | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(map(error, row.values()))} |")


if __name__ == "__main__":
    main()
