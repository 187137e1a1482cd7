"""What real compactions cost, and how well the simulation predicts the steps that follow one.

    python benchmarks/compaction.py FITTING_CLONES SCORING_CLONES

The overhead of a compaction is measured on the first folder's repositories. Each real compaction in the second is
then predicted from that overhead and from the 20 steps before it, and compared with the logged cost of the 20 steps
after it. The prediction sees nothing that came after the compaction.
"""

import argparse
import math
from pathlib import Path
from statistics import median

from agent_hooks.base.dirs import cache_dir
from replay_corpus import read_corpus
from replay_corpus.costs import Prices, session_calls
from triage.compaction.overhead import Overhead, RealCompaction, measure_overhead, real_compactions
from triage.compaction.simulation import as_thread, simulate
from triage.compaction.thread import StepRates, priced_steps

PRICES = Prices()


def compactions_in(clones: Path) -> dict[str, list[RealCompaction]]:
    found = {}
    for folder in sorted(clones.iterdir()):
        corpus = read_corpus(
            folder / "repo" if (folder / "repo").is_dir() else folder, cache=cache_dir() / "corpus"
        )
        threads = (priced_steps(session_calls(corpus.load(each), PRICES).main) for each in corpus.summaries)
        found[folder.name] = [each for steps in threads for each in real_compactions(steps)]
    return found


def predicted_and_logged(real: RealCompaction, overhead: Overhead) -> tuple[float, float]:
    """The simulation compacts, and then follows the 20 earlier steps again, since the later ones are not known.

    The log has no usage for the summary's call, and the extra steps are among its 20, so neither is predicted.
    """
    thread, rates = as_thread(real.before)._replace(opening=real.opening), StepRates(PRICES)
    restart = real.opening + overhead.kept + overhead.reads
    moves = [thread.moves[0]._replace(growth=restart, uncached=restart), *thread.moves[1:]]
    predicted = simulate(thread._replace(moves=moves), math.inf, overhead, rates).dollars
    return predicted, sum(step.dollars for step in real.after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fitting", type=Path)
    parser.add_argument("scoring", type=Path)
    options = parser.parse_args()

    fitting = [each for found in compactions_in(options.fitting).values() for each in found]
    overhead = measure_overhead(fitting)
    print(f"{len(fitting)} compactions in the fitting repositories: {overhead}")
    scoring = compactions_in(options.scoring)
    scoring["pooled"] = [each for found in scoring.values() for each in found]
    print(f"{len(scoring['pooled'])} in the scoring repositories: {measure_overhead(scoring['pooled'])}")
    print(f"Both, which is the trial's default: {measure_overhead(fitting + scoring['pooled'])}")
    for name, found in scoring.items():
        if pairs := [predicted_and_logged(each, overhead) for each in found]:
            predicted, logged = map(sum, zip(*pairs, strict=True))
            typical = median(abs(one / other - 1) for one, other in pairs)
            print(
                f"{name}: {len(pairs)} compactions, predicted ${predicted:.2f}, logged ${logged:.2f}, "
                f"error {predicted / logged - 1:+.1%}, median error of one {typical:.0%}"
            )


if __name__ == "__main__":
    main()
