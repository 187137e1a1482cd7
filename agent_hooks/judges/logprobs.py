"""From the log probabilities of a chat reply's tokens to the probability of each option."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

from agent_hooks.judges.questions import encoded

_LOWEST_LOGPROB = -100.0
"""OpenAI writes -9999 for "very unlikely", which would give a probability of exactly 0."""

Token = Mapping[str, Any]


class ReplyTokens:
    """A reply's `logprobs.content`. Tokens may be cut anywhere, so they are matched to options as bytes."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self._tokens = tokens
        pieces = [_bytes_of(each) for each in tokens]
        self._text = b"".join(pieces)
        self._offsets = [0, *accumulate(map(len, pieces))]

    def probabilities(self, key: str, chosen: str, options: Sequence[str]) -> dict[str, float] | None:
        """How likely the model was to write each option as the value of `key`. None if the tokens lack that value.

        Each token of the chosen option shares what probability is left with the options that it rules out.
        """
        pattern = re.escape(encoded(key)) + rb"\s*:\s*(" + re.escape(encoded(chosen)) + rb")"
        matches = list(re.finditer(pattern, self._text))
        if not matches:
            return None
        start, end = matches[-1].span(1)  # earlier ones are in the model's thinking
        shares = dict.fromkeys(options, 0.0) | {chosen: 1.0}
        # For each option that is still possible, the reply up to the end of that option.
        possible = {each: self._text[:start] + encoded(each) for each in options}
        for token, begin, stop in zip(self._tokens, self._offsets, self._offsets[1:], strict=False):
            if stop <= start or begin >= end:
                continue
            weights = _weights(token, chosen, {each: text[begin:] for each, text in possible.items()})
            scale, shares[chosen] = shares[chosen] / sum(weights.values()), 0.0
            for option, weight in weights.items():
                shares[option] += weight * scale
            possible = {each: text for each, text in possible.items() if _agree(text, self._text[:stop])}
        return {option: min(share, 1.0) for option, share in shares.items()}


def _weights(token: Token, chosen: str, endings: Mapping[str, bytes]) -> dict[str, float]:
    """The probability that led toward each option at one token. `endings` has what each still needed written."""
    written = _bytes_of(token)
    listed = {_bytes_of(each): _probability_of(each) for each in token.get("top_logprobs") or []}
    listed[written] = _probability_of(token)
    weights = dict.fromkeys(endings, 0.0)
    for piece, probability in listed.items():
        fitting = [option for option, ending in endings.items() if piece and _agree(ending, piece)]
        for option in [chosen] if chosen in fitting else fitting:
            weights[option] += probability / (1 if chosen in fitting else len(fitting))
    # An option that is not among the top tokens gets the most that it could have had. llama.cpp lists them before the
    # schema applies, so counting it as 0 would make a model that wanted none of the options look sure of one.
    unlisted = [each for each, ending in endings.items() if not weights[each] and not _agree(ending, written)]
    for option in unlisted:
        weights[option] = min(*listed.values(), max(0.0, 1 - sum(listed.values())) / len(unlisted))
    return weights


def _agree(one: bytes, other: bytes) -> bool:
    return one.startswith(other) or other.startswith(one)


def _bytes_of(token: Token) -> bytes:
    return bytes(list(token.get("bytes") or [])) or token["token"].encode(errors="replace")


def _probability_of(token: Token) -> float:
    return math.exp(min(max(token["logprob"], _LOWEST_LOGPROB), 0))
