"""How many bytes make a token for each model, measured by how much a prompt grew after a large tool result."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from replay_corpus.costs import DEFAULT_BYTES_PER_TOKEN, Call

# benchmarks/token_sizes.py checks these.
_LARGE_RESULT = 2000
_MIN_SAMPLES = 10
# Outside this range the log does not show what the model got: an image, a result saved to a file, cleared history.
_PLAUSIBLE = (1.0, 6.0)

ByteCosts = dict[str, float]
"""For each model, bytes times the price of a token. `TokenSizes.cost` turns this into a price."""


class TokenSizes(Struct):
    """The ratios are known only when every session has been read, so text is priced last."""

    sums: dict[str, tuple[int, int, int]] = {}
    """For each model: the number of samples, their bytes and their tokens."""

    def measure(self, thread: Sequence[Call]) -> None:
        for before, call in pairwise(thread):
            if sample := growth_sample(before, call):
                self._count(call.step.model, 1, *sample)

    def add(self, other: "TokenSizes") -> None:
        for model, sums in other.sums.items():
            self._count(model, *sums)

    def measured(self, model: str) -> float | None:
        """Bytes a token, if the model has enough samples."""
        samples, size, tokens = self.sums.get(model, (0, 0, 0))
        return size / tokens if samples >= _MIN_SAMPLES else None

    def cost(self, costs: ByteCosts) -> float:
        return sum(cost / (self.measured(model) or DEFAULT_BYTES_PER_TOKEN) for model, cost in costs.items())

    def _count(self, model: str, samples: int, size: int, tokens: int) -> None:
        before = self.sums.get(model, (0, 0, 0))
        self.sums[model] = (before[0] + samples, before[1] + size, before[2] + tokens)


def growth_sample(before: Call, call: Call) -> tuple[int, int] | None:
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
    is_clear = tokens > 2 * own and added.prompts < results / 4
    return (size, tokens) if is_clear and _PLAUSIBLE[0] <= size / tokens <= _PLAUSIBLE[1] else None
