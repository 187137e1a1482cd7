"""How many bytes make a token for each model, measured by how much a prompt grew after a large tool result."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Call

# benchmarks/token_sizes.py checks these.
_LARGE_RESULT = 2000
_MIN_SAMPLES = 10
# Outside this range the log does not show what the model got: an image, a result saved to a file, cleared history.
_PLAUSIBLE = (1.0, 6.0)
# A text that names a file in every so many bytes is a list of paths, which takes more tokens than code or prose.
_BYTES_PER_PATH = 150
# Its bytes a token over those of other text, for logs that have samples of only one of the two.
_PATHS_FACTOR = 0.81


class TextKind(NamedTuple):
    model: str
    is_paths: bool = False


ByteCosts = dict[TextKind, float]
"""Bytes times the price of a token. `TokenSizes.cost` turns this into a price."""


def is_path_list(size: int, files_named: int) -> bool:
    return size < _BYTES_PER_PATH * files_named


class TokenSizes(Struct):
    """The ratios are known only when every session has been read, so text is priced last."""

    sums: dict[TextKind, tuple[int, int, int]] = {}
    """The number of samples, their bytes and their tokens."""

    def measure(self, thread: Sequence[Call]) -> None:
        for before, call in pairwise(thread):
            if sample := growth_sample(before, call):
                kind, size, tokens = sample
                self._count(kind, 1, size, tokens)

    def add(self, other: "TokenSizes") -> None:
        for kind, sums in other.sums.items():
            self._count(kind, *sums)

    def measured(self, kind: TextKind) -> float | None:
        """Bytes a token, if the model has enough samples."""
        if ratio := self._ratio(kind):
            return ratio
        other = self._ratio(kind._replace(is_paths=not kind.is_paths))
        return other and (other * _PATHS_FACTOR if kind.is_paths else other / _PATHS_FACTOR)

    def cost(self, costs: ByteCosts) -> float:
        return sum(cost / (self.measured(kind) or DEFAULT_BYTES_PER_TOKEN) for kind, cost in costs.items())

    def _ratio(self, kind: TextKind) -> float | None:
        samples, size, tokens = self.sums.get(kind, (0, 0, 0))
        return size / tokens if samples >= _MIN_SAMPLES else None

    def _count(self, kind: TextKind, samples: int, size: int, tokens: int) -> None:
        before = self.sums.get(kind, (0, 0, 0))
        self.sums[kind] = (before[0] + samples, before[1] + size, before[2] + tokens)


def growth_sample(before: Call, call: Call) -> tuple[TextKind, int, int] | None:
    """The bytes and the tokens that tool results added between two calls, if they added nearly all of the growth."""
    added = call.step.added
    results = added.reads + added.searches + added.commands + added.other_results
    if results < _LARGE_RESULT or before.estimated or call.estimated:
        return None
    if call.step.compacted or call.step.model != before.step.model:
        return None
    own = max(before.usage.output, round(added.own_text / DEFAULT_BYTES_PER_TOKEN))
    tokens = call.usage.prompt - before.usage.prompt - own
    kept = "".join(each.result for each in before.step.calls) or " "
    size = round((results + added.prompts) * len(kept.encode(errors="replace")) / len(kept))
    if (
        tokens <= 2 * own
        or added.prompts >= results / 4
        or not _PLAUSIBLE[0] <= size / tokens <= _PLAUSIBLE[1]
    ):
        return None
    named = sum(len(each.named) for each in before.step.calls)
    return TextKind(call.step.model, is_path_list(size, named)), size, tokens
