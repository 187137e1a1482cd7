"""Fit the map's weights, and score the map without each, on sessions that the map is not scored on.

python benchmarks/map_weights.py CLONE...

Each clone has an `entire/checkpoints/v1` branch. The model is a softmax over a repository's files, in which a session
weighs the square root of the number of files that it edited. Each repository is scored with weights that were fitted to
the others. The weights for named and copied files are set by hand, and stay as they are.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent_hooks.plugin import Runtime
from genome.index.index import Index
from genome.map.blend import WEIGHTS, best_first, file_terms
from genome.map.likeliest import LIKELIEST_FILES
from genome.map.map import rank_repository
from genome.map.ranking import Ranking
from replay_corpus import read_corpus

TERMS = WEIGHTS._fields
SET_BY_HAND = ("named", "copied")
MAX_SESSIONS = 130
RIDGE = 2.0


class Example(NamedTuple):
    """One session. The arrays have a row for each file."""

    repository: str
    terms: np.ndarray
    edited: np.ndarray
    first_four: tuple[bool, bool]
    """Whether they hold an edited file: as the map chooses them, and by score alone."""


def example(repository: str, ranking: Ranking, edited: Sequence[str]) -> Example:
    inputs, paths = ranking.inputs, list(ranking.scores)
    terms = file_terms(inputs.files, inputs.roles, inputs.churn) | ranking.terms
    rows = np.array([[terms[name].get(path, 0) for path in paths] for name in TERMS], np.float32).T
    chosen, by_score = (
        not set(order[:LIKELIEST_FILES]).isdisjoint(edited)
        for order in (ranking.by_score, best_first(ranking.scores))
    )
    return Example(repository, rows, np.isin(paths, edited), (chosen, by_score))


def examples(clone: Path) -> Iterator[Example]:
    runtime = Runtime.open(clone)
    index = Index(runtime.repo, runtime.cache_dir)
    tasks = [
        (session.base_commit, session.prompt, session.edited)
        for session in read_corpus(clone, cache=runtime.cache_dir / "corpus")
        if session.edited and session.base_commit and session.prompt_kind != "plan"
    ]
    for base, prompt, edited in tasks[:: max(1, round(len(tasks) / MAX_SESSIONS))]:
        ranking = rank_repository(index, runtime.settings("genome"), prompt, base)
        if written := [
            path for path in edited if path in ranking.scores and path not in ranking.inputs.copied
        ]:
            yield example(str(clone), ranking, written)


def softmax(scores: np.ndarray) -> np.ndarray:
    chances = np.exp(scores - scores.max())
    return chances / chances.sum()


def fit(data: Sequence[Example], without: str = "") -> np.ndarray:
    """By damped Newton steps, from the weights in use."""
    is_free = np.array([name not in (without, *SET_BY_HAND) for name in TERMS])
    weights = np.array(WEIGHTS, np.float32) * [name != without for name in TERMS]
    for _ in range(40):
        slope, curve = -RIDGE * weights, RIDGE * np.eye(len(TERMS))
        for _, rows, edited, _ in data:
            chances, share = softmax(rows @ weights), edited.sum() ** 0.5
            expected = chances @ rows
            slope += share * (rows[edited].mean(axis=0) - expected)
            curve += share * ((rows.T * chances) @ rows - np.outer(expected, expected))
        step = np.linalg.solve(curve[is_free][:, is_free], slope[is_free])
        weights[is_free] += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
    return weights


def table_row(data: Sequence[Example], without: str) -> str:
    names = {each.repository for each in data}
    weights = {name: fit([each for each in data if each.repository != name], without) for name in names}
    loss = top_20 = top_50 = 0
    for repository, rows, edited, _ in data:
        scores = rows @ weights[repository]
        order = np.argsort(-scores, kind="stable")
        loss -= np.log(softmax(scores)[edited]).mean()
        top_20, top_50 = top_20 + edited[order[:20]].sum(), top_50 + edited[order[:50]].sum()
    files = sum(each.edited.sum() for each in data)
    return (
        f"| {without or 'nothing'} | {loss / len(data):.3f} | {top_20 / files:.1%} | {top_50 / files:.1%} |"
    )


def report(data: Sequence[Example]) -> None:
    chosen, by_score = np.mean([each.first_four for each in data], axis=0)
    print(
        f"{len(data)} sessions. An edited file is in the first four in {chosen:.1%}, by score alone in {by_score:.1%}."
    )
    print("\n| Weight | In use | Fitted |\n| --- | --: | --: |")
    for name, used, fitted in zip(TERMS, WEIGHTS, fit(data), strict=True):
        print(f"| {name} | {used} | {fitted:.2f} |")
    print("\n| Without | Loss | Edited files in 20 | In 50 |\n| --- | --: | --: | --: |")
    for name in ("", *TERMS):
        print(table_row(data, name), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    report(list(chain.from_iterable(map(examples, parser.parse_args().clones))))


if __name__ == "__main__":
    main()
