"""Fit the map's weights, and score the map without each signal, on sessions that the map is not scored on.

python benchmarks/map_weights.py CLONE...

Each clone has an `entire/checkpoints/v1` branch. The model is a softmax over a repository's files. Its loss is the mean
of two: for picking any edited file, and for picking each of them. A repository weighs the square root of its number of
sessions. Each repository is scored with weights that were fitted to the others.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from agent_hooks.plugin import Runtime
from genome.index.index import Index
from genome.map.blend import WEIGHTS, file_terms
from genome.map.likeliest import LIKELIEST_FILES, kept_by_tools
from genome.map.map import rank_repository
from genome.map.prompt import is_task
from genome.map.ranking import Ranking
from replay_corpus import read_corpus

TERMS = [name for name in WEIGHTS._fields if name != "copied"]
RIDGE = 1.0


class Example(NamedTuple):
    """One session. The arrays have a row for each file."""

    repository: str
    terms: np.ndarray
    edited: np.ndarray
    by_tools: np.ndarray


def example(repository: str, ranking: Ranking, edited: Sequence[str]) -> Example:
    inputs = ranking.inputs
    terms = file_terms(inputs.files, inputs.roles, inputs.churn) | ranking.terms
    paths = [path for path in ranking.scores if path not in inputs.copied]
    by_tools = kept_by_tools(paths, inputs.commits).difference(ranking.signals.named)
    rows = np.array([[terms[name].get(path, 0) for path in paths] for name in TERMS], np.float32).T
    return Example(repository, rows, np.isin(paths, edited), np.isin(paths, list(by_tools)))


def examples(clone: Path) -> Iterator[Example]:
    runtime = Runtime.open(clone)
    index = Index(runtime.repo, runtime.cache_dir)
    for session in read_corpus(clone, cache=runtime.cache_dir / "corpus"):
        if (
            session.edited
            and session.base_commit
            and session.prompt_kind != "plan"
            and is_task(session.prompt)
        ):
            ranking = rank_repository(index, runtime.settings("genome"), session.prompt, session.base_commit)
            if (each := example(str(clone), ranking, session.edited)).edited.any():
                yield each


def softmax(scores: np.ndarray) -> np.ndarray:
    chances = np.exp(scores - scores.max())
    return chances / chances.sum()


def fit(data: Sequence[Example], without: str = "") -> np.ndarray:
    """By damped Newton steps, from the weights in use."""
    sessions = Counter(each.repository for each in data)
    is_used = np.array([name != without for name in TERMS])
    weights = np.array([getattr(WEIGHTS, name) for name in TERMS]) * is_used
    for _ in range(40):
        slope, curve = -RIDGE * weights, RIDGE * np.eye(len(TERMS))
        for repository, rows, edited, _ in data:
            scores, share = rows @ weights.astype(np.float32), (100 / sessions[repository]) ** 0.5
            chances = softmax(scores)
            expected = chances @ rows
            wanted = (softmax(scores[edited]) @ rows[edited] + rows[edited].mean(axis=0)) / 2
            slope += share * (wanted - expected)
            curve += share * ((rows.T * chances) @ rows - np.outer(expected, expected))
        step = np.linalg.solve(curve[is_used][:, is_used], slope[is_used])
        weights[is_used] += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
    return weights


def table_row(
    label: str, data: Sequence[Example], weights: dict[str, np.ndarray], demote_tools: bool = True
) -> str:
    """`weights` has those for each repository."""
    loss = first_four = top_20 = top_50 = 0
    for repository, rows, edited, by_tools in data:
        scores = rows @ weights[repository]
        chances, order = softmax(scores)[edited], np.argsort(-scores, kind="stable")
        loss -= (np.log(chances.sum()) + np.log(chances).mean()) / 2
        allowed = order[~by_tools[order]] if demote_tools else order
        first_four += edited[allowed[:LIKELIEST_FILES]].any()
        top_20, top_50 = top_20 + edited[order[:20]].sum(), top_50 + edited[order[:50]].sum()
    files = sum(each.edited.sum() for each in data)
    percents = (100 * first_four / len(data), 100 * top_20 / files, 100 * top_50 / files)
    return f"| {label} | {loss / len(data):.3f} | {' | '.join(f'{each:.1f}' for each in percents)} |"


def cross_validated(data: Sequence[Example], without: str = "") -> dict[str, np.ndarray]:
    names = {each.repository for each in data}
    return {name: fit([each for each in data if each.repository != name], without) for name in names}


def report(data: Sequence[Example]) -> None:
    print(f"{len(data)} sessions. Fitted to all:", *map("{} {:.2f},".format, TERMS, fit(data)))
    print(
        "\n| Signals | Loss | Sessions with an edited file in the first four, % | Edited files in 20, % | In 50 |"
    )
    print("| --- | --: | --: | --: | --: |")
    weights = cross_validated(data)
    print(table_row("All", data, weights))
    print(table_row("Without the rule for files that tools keep", data, weights, demote_tools=False))
    for name in TERMS:
        print(table_row(f"Without {name}", data, cross_validated(data, name)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    report(list(chain.from_iterable(map(examples, parser.parse_args().clones))))


if __name__ == "__main__":
    main()
