"""Fit the map's weights on sessions that the map is not scored on.

python benchmarks/map_weights.py CLONE...

Each clone has an `entire/checkpoints/v1` branch. The model is a softmax over a repository's files, in which a
session weighs the square root of the number of files that it edited. Each row leaves one repository out.
"""

import argparse
from pathlib import Path

import numpy as np

from agent_hooks.plugin import Runtime
from genome.files.roles import is_prose
from genome.index.index import Index
from genome.map.blend import CHURN_FLOOR, SIZE_FLOOR, written_bytes
from genome.map.map import rank_repository
from genome.map.ranking import Ranking
from genome.map.signals import folder_churn
from replay_corpus import read_corpus

FEATURES = (
    "churn",
    "folder churn",
    "size",
    "path",
    "content",
    "messages",
    "named",
    "prose",
    "fixture",
    "test",
)
MAX_SESSIONS = 130
RIDGE = 2.0

Example = tuple[np.ndarray, list[int]]
"""A row of features for each file, and the rows of the files that were edited."""


def example(ranking: Ranking, edited: list[str]) -> Example:
    signals, files = ranking.signals, ranking.snapshot.files
    folders = folder_churn(files, ranking.inputs.churn)
    paths = [path for path in ranking.scores if path not in ranking.inputs.copied]
    rows = [
        (
            np.log(ranking.inputs.churn.get(path, 0) + CHURN_FLOOR),
            np.log(folders[path.rpartition("/")[0]] + CHURN_FLOOR),
            np.log(SIZE_FLOOR + written_bytes(path, files[path].size)),
            signals.path.get(path, 0),
            signals.content.get(path, 0),
            signals.messages.get(path, 0) ** 0.5,
            signals.named.get(path, 0),
            is_prose(path),
            ranking.inputs.roles[path] == "fixture",
            ranking.inputs.roles[path] == "test",
        )
        for path in paths
    ]
    return np.array(rows, dtype=float), [row for row, path in enumerate(paths) if path in edited]


def examples(clone: Path) -> list[Example]:
    runtime = Runtime.open(clone)
    index = Index(runtime.repo, runtime.cache_dir)
    tasks = [
        (session.base_commit, session.prompt, session.edited)
        for session in read_corpus(clone, cache=runtime.cache_dir / "benchmark-logs")
        if session.edited and session.base_commit and session.prompt_kind != "plan"
    ]
    sample = tasks[:: max(1, round(len(tasks) / MAX_SESSIONS))]
    found = (
        example(rank_repository(index, runtime.settings("genome"), prompt, base), edited)
        for base, prompt, edited in sample
    )
    return [each for each in found if each[1]]


def fit(data: list[Example]) -> np.ndarray:
    """By damped Newton steps."""
    weights = np.zeros(len(FEATURES))
    for _ in range(40):
        slope, curve = -RIDGE * weights, RIDGE * np.eye(len(FEATURES))
        for rows, edited in data:
            scores = rows @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            expected = chances @ rows
            slope += len(edited) ** 0.5 * (rows[edited].mean(axis=0) - expected)
            curve += len(edited) ** 0.5 * ((rows.T * chances) @ rows - np.outer(expected, expected))
        step = np.linalg.solve(curve, slope)
        weights += step / max(1, 2 * np.abs(step).max())
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, nargs="+")
    data = {clone: examples(clone) for clone in parser.parse_args().clones}
    print(f"| Left out | Sessions | Files | {' | '.join(FEATURES)} |\n|---{'|--:' * (len(FEATURES) + 2)}|")
    for left_out in (*data, "nothing"):
        kept = [each for clone, some in data.items() if clone != left_out for each in some]
        weights = " | ".join(f"{weight:.2f}" for weight in fit(kept))
        print(f"| {left_out} | {len(kept)} | {sum(len(edited) for _, edited in kept)} | {weights} |")


if __name__ == "__main__":
    main()
