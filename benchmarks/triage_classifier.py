"""Compare designs for triage's local classifier, or with --write rebuild the shipped weights.

Scores are for real tune rows, by five-fold cross-validation that keeps each family together.
"""

import argparse

import numpy as np
from triage_training.fitting import PENALTY, Examples, model_written_rows

from triage.classifier.features import GROUPS
from triage.classifier.model import ACTION_OF_KIND, WEIGHTS_FILE
from triage.corpus import tune_rows


def compare() -> None:
    real, written = tune_rows(), model_written_rows()
    print(f"{len(real)} real rows, {len(written)} model-written\n")
    print(f"{'design':34} {'right %':>8} {'log loss':>9}")
    chosen = Examples(real + written)
    show("as shipped", chosen, PENALTY)
    for penalty in (PENALTY / 10, PENALTY * 10):
        show(f"penalty {penalty:g}", chosen, penalty)
    show("without model-written rows", Examples(real), PENALTY)
    for group in GROUPS:
        show(
            f"without {group}", Examples(real + written, [each for each in GROUPS if each != group]), PENALTY
        )

    by_action = chosen.held_out() @ ACTION_OF_KIND
    confidence, right = by_action.max(axis=1), by_action.argmax(axis=1) == chosen.actions.argmax(axis=1)
    print(f"\n{'confidence':12} {'rows':>5} {'mean %':>7} {'right %':>8}")
    for low, high in ((0, 0.7), (0.7, 0.9), (0.9, 1)):
        band = (confidence > low) & (confidence <= high)
        claimed, found = 100 * confidence[band].mean(), 100 * right[band].mean()
        print(f"{f'{low} to {high}':12} {band.sum():5} {claimed:7.1f} {found:8.1f}")


def show(name: str, examples: Examples, penalty: float) -> None:
    by_kind = examples.held_out(penalty)
    right = (by_kind @ ACTION_OF_KIND).argmax(axis=1) == examples.actions.argmax(axis=1)
    print(f"{name:34} {100 * right.mean():8.1f} {examples.log_loss(by_kind):9.3f}")


def write() -> None:
    np.save(WEIGHTS_FILE, Examples(tune_rows() + model_written_rows()).weights().astype("<f2"))
    print(f"wrote {WEIGHTS_FILE}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rebuild the shipped weights")
    write() if parser.parse_args().write else compare()
