"""What the history and the prompt say about each file. A file that a signal leaves out has 0."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from genome.index.bm25 import bm25_of_words, scaled
from genome.index.history import Commit
from genome.index.words import Word, path_words

Signal = dict[str, float]

# These were chosen on the sessions of benchmarks/map_weights.py.
_AGE_OFFSET = 10
_FOCUSED_FILES = 50
_BOT_WEIGHT = 0.1
_NAMESAKES = 3  # a name that fits more files than this is shared out among them
_SYMBOL_WEIGHT = 0.5  # naming a symbol is half as telling as naming its file
_CODE_LIKE = re.compile(r".+_|.*[a-z][A-Z]|[A-Z]{2,}[a-z]{2}")
_PATH_LIKE = re.compile(r"[\w@+./\\\[\]-]+")


def churn(commits: Sequence[Commit], files: Collection[str]) -> Signal:
    """How much each file has changed, from 0 to 1. Newer commits count for more, and very large ones for less."""
    totals: Signal = defaultdict(float)
    for age, commit in enumerate(commits):
        credit = (_BOT_WEIGHT if commit.is_bot else 1) / (age + _AGE_OFFSET)
        if commit.size > _FOCUSED_FILES:
            credit *= math.sqrt(_FOCUSED_FILES / commit.size)
        for path in commit.paths:
            totals[path] += credit
    return scaled({path: total for path, total in totals.items() if path in files})


def folder_churn(folders: Iterable[str], churn: Signal) -> Signal:
    """The mean churn of the files directly in each folder. `folders` has the folder of every file."""
    counts = Counter(folders)
    totals: Signal = defaultdict(float)
    for path, value in churn.items():
        totals[folder_of(path)] += value
    return {folder: total / counts[folder] for folder, total in totals.items()}


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def raw_churn(commits: Sequence[Commit]) -> Counter[str]:
    """How many commits touched each file: a control for the trial."""
    return Counter(path for commit in commits for path in commit.paths)


def messages(commits: Sequence[Commit], files: Collection[str], query: frozenset[Word]) -> Signal:
    """Commits whose subjects resemble the prompt credit their files."""
    subjects = dict(enumerate([commit.words for commit in commits]))
    totals: Signal = defaultdict(float)
    for age, score in bm25_of_words(subjects, query).items():
        commit = commits[age]
        weight = _BOT_WEIGHT if commit.is_bot else 1
        credit = weight * score**2 / math.sqrt((age + _AGE_OFFSET) * max(commit.size, 1))
        for path in commit.paths:
            totals[path] += credit
    return scaled({path: total for path, total in totals.items() if path in files})


def path_match(paths: Iterable[str], query: frozenset[Word]) -> Signal:
    return bm25_of_words({path: path_words(path) for path in paths}, query)


def named(paths: Iterable[str], prompt: str) -> Signal:
    """The files that the prompt names: in full, by the end of their path, or by an absolute path."""
    by_name = defaultdict(set)
    for found in _PATH_LIKE.findall(prompt):
        mention = found.replace("\\", "/").lstrip("@").rstrip(".").removeprefix("./")
        if (
            "." in mention or "/" in mention or not mention.islower()
        ):  # "build" is a word, and Makefile a name
            by_name[mention.rpartition("/")[2]].add(f"/{mention}")
    fits = defaultdict(list)
    for path in paths if by_name else ():
        for mention in by_name.get(path.rpartition("/")[2], ()):
            if f"/{path}".endswith(mention) or mention.endswith(f"/{path}"):
                fits[mention].append(path)
    signal: Signal = {}
    for mention, candidates in fits.items():
        exact = [path for path in candidates if f"/{path}" == mention]
        endings = [path for path in candidates if f"/{path}".endswith(mention)]
        meant = exact or endings or [max(candidates, key=len)]
        for path in meant:
            signal[path] = max(signal.get(path, 0), min(1, _NAMESAKES / len(meant)))
    return signal


def defining(symbols: Mapping[str, str], prompt: str) -> Signal:
    """The files with a key symbol that the prompt names: in backticks, or spelled as no ordinary word is."""
    mentions = {
        *filter(_CODE_LIKE.match, re.findall(r"\w{1,60}", prompt)),
        *re.findall(r"`(\w+)[`(]", prompt),
    }
    definers = defaultdict(list)
    for path, names in symbols.items() if mentions else ():
        for name in mentions.intersection(names.split()):
            definers[name].append(path)
    most_shared_first = sorted(definers.values(), key=len, reverse=True)
    return {
        path: _SYMBOL_WEIGHT * min(1, _NAMESAKES / len(paths))
        for paths in most_shared_first
        for path in paths
    }
