"""What the model calls of a session cost. The price list is loaded only when the first call is priced."""

from replay_corpus.costs.calls import DEFAULT_BYTES_PER_TOKEN, Call, SessionCalls, session_calls
from replay_corpus.costs.prices import Prices, Rates

__all__ = ["DEFAULT_BYTES_PER_TOKEN", "Call", "Prices", "Rates", "SessionCalls", "session_calls"]
