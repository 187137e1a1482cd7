"""The price of each kind of token for a model: from the user's settings, or else from the genai-prices list."""

from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from replay_corpus.model import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


class Rates(NamedTuple):
    """The price of one token of each kind."""

    input: float
    cache_write: float
    cache_write_1h: float
    cache_read: float
    output: float

    def of(self, usage: Usage) -> float:
        return self.of_prompt(usage) + self.output * usage.output

    def of_prompt(self, usage: Usage) -> float:
        return (
            self.input * usage.input
            + self.cache_write * (usage.cache_write - usage.cache_write_1h)
            + self.cache_write_1h * usage.cache_write_1h
            + self.cache_read * usage.cache_read
        )

    def of_new_token(self, usage: Usage) -> float:
        """What a call with this usage pays for one more token that is not in the cache yet."""
        if not usage.cache_write:
            return self.input
        kept_an_hour = usage.cache_write_1h / usage.cache_write
        return self.cache_write + kept_an_hour * (self.cache_write_1h - self.cache_write)

    def times(self, factor: float) -> "Rates":
        return Rates(*[rate * factor for rate in self])


_USUAL_RATIOS = Rates(input=1, cache_write=1.25, cache_write_1h=2, cache_read=0.1, output=5)
_LIST_KEYS = ("input_mtok", "cache_write_mtok", "cache_write_1h_mtok", "cache_read_mtok", "output_mtok")


class Prices:
    """`chosen` holds the keys of the `prices` table that the user has set, and none of the defaults."""

    def __init__(self, chosen: Mapping[str, Any] | None = None) -> None:
        chosen = chosen or {}
        self._input = chosen.get("input", 0) / 1e6
        self._ratios = {kind: chosen[kind] for kind in Rates._fields[1:] if kind in chosen}
        self._models = {name.lower(): each for name, each in chosen.get("per_million", {}).items()}
        self.relative = _USUAL_RATIOS._replace(**self._ratios)
        """Rates in input tokens, for comparing calls whose price in dollars is not known."""

    def is_overridden(self, model: str) -> bool:
        """Whether the user gave this model's price, which then also replaces a cost in the log."""
        return bool(self._input or self._own_prices(model))

    def rates(self, model: str, time: datetime | None = None, prompt: int = 0) -> Rates | None:
        """Dollars a token for a call at that time with a prompt of that many tokens. None for an unknown model."""
        general = self.relative.times(self._input) if self._input else self._listed(model, time, prompt)
        own = {kind: dollars / 1e6 for kind, dollars in self._own_prices(model).items()}
        if "input" in own:
            ratios = general.times(1 / general.input) if general and general.input else self.relative
            general = ratios.times(own["input"])
        return general and general._replace(**own)

    def _own_prices(self, model: str) -> Mapping[str, float]:
        """The entry for the model's name as logged, or else for its name in the price list, which has no date."""
        if not self._models:
            return {}
        listed = _find_model(model)
        return self._models.get(model.lower()) or self._models.get(listed.id.lower() if listed else "") or {}

    def _listed(self, model: str, time: datetime | None, prompt: int) -> Rates | None:
        listed = _find_model(model)
        if listed is None:
            return None
        prices = listed.get_prices(time or datetime.now(UTC))
        plain, write, write_1h, read, output = (_in_tier(vars(prices).get(key), prompt) for key in _LIST_KEYS)
        if plain is None or output is None:
            return None
        # A provider with no price for its cache charges those tokens as input.
        write = plain if write is None else write
        rates = Rates(plain, write, write_1h or write, plain if read is None else read, output)
        return rates._replace(**{kind: ratio * plain for kind, ratio in self._ratios.items()})


def _in_tier(price: Any, prompt: int) -> float | None:
    """Dollars a token. Some models charge more for every token of a call once its prompt passes a size."""
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if prompt > tier.start), price.base)
    return None if price is None else float(price) / 1e6


@cache
def _find_model(name: str) -> "ModelInfo | None":
    if not name:
        return None
    from genai_prices.data_snapshot import get_snapshot

    # As named by its maker, as "provider/model", and as Amazon Bedrock and OpenRouter name it.
    provider, _, short = name.rpartition("/")
    attempts = [(name, None), (short, provider.partition("/")[0] or None), (short, None)]
    attempts += [(name, "openrouter")] if provider else [(name, "aws")] if "anthropic." in name else []
    for model, provider_id in dict.fromkeys(attempts):
        try:
            return get_snapshot().find_provider_model(model, None, provider_id, None)[1]
        except LookupError:
            continue
    return None
