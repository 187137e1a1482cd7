"""How well bytes a token predict a prompt's logged growth, in repositories that the ratio was not measured on.

    python benchmarks/token_sizes.py MEASURE_ON TEST_ON

Both are folders of clones that carry Entire's logs branch. No hook's text is in these logs, so tool results stand
in for it: listings and searches for a map, and file reads for Lecter's answers.
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from agent_hooks.base.dirs import cache_dir
from agent_hooks.evaluate.replay.token_sizes import TokenSizes, growth_sample
from replay_corpus import read_corpus
from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Prices, session_calls

KINDS = ("all", "searches", "reads")


def threads_in(clone):
    for session in read_corpus(
        clone / "repo" if (clone / "repo").is_dir() else clone, cache=cache_dir() / "corpus"
    ):
        calls = session_calls(session, Prices())
        yield from (calls.main, *(thread for _, thread in calls.others))


def samples_in(threads):
    """For each kind of result: the model, bytes and tokens of each step that added almost nothing else."""
    samples = defaultdict(list)
    for before, call in (pair for thread in threads for pair in pairwise(thread)):
        if sample := growth_sample(before, call):
            kinds = [kind for kind in KINDS[1:] if getattr(call.step.added, kind) > 0.8 * sample[0]]
            for kind in ("all", *kinds):
                samples[kind].append((call.step.model, *sample))
    return samples


def error(samples, estimate):
    if not samples:
        return "-"
    estimated = sum(estimate({model: size}) for model, size, _ in samples)
    return f"{estimated / sum(tokens for _, _, tokens in samples) - 1:+.1%}"


def print_row(name, samples, sizes):
    cells = [f"{error(samples[kind], sizes.cost)} ({len(samples[kind]):,})" for kind in KINDS]
    fixed = [
        error(samples["all"], lambda size, n=n: sum(size.values()) / n) for n in (DEFAULT_BYTES_PER_TOKEN, 4)
    ]
    print(f"| {' | '.join([name, *cells, *fixed])} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure_on", type=Path)
    parser.add_argument("test_on", type=Path)
    options = parser.parse_args()

    sizes = TokenSizes()
    for clone in sorted(options.measure_on.iterdir()):
        for thread in threads_in(clone):
            sizes.measure(thread)
    for model, (samples, size, tokens) in sorted(sizes.sums.items()):
        print(f"{model}: {size / tokens:.2f} bytes a token, from {samples:,} steps")

    print(f"\n| Repository | {' | '.join(KINDS)} | all, at the default | all, at 4 |\n{'| --- ' * 6}|")
    pooled = defaultdict(list)
    for clone in sorted(options.test_on.iterdir()):
        samples = samples_in(threads_in(clone))
        print_row(clone.name, samples, sizes)
        for kind in KINDS:
            pooled[kind] += samples[kind]
    print_row("Pooled", pooled, sizes)


if __name__ == "__main__":
    main()
