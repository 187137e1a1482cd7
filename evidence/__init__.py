"""Lecter: a question in, exact citations out. The names below are public, and all else is private."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from evidence.api import ask
    from evidence.values import Citation, Judge, Judgment, Match, NotSearched, Observation, Packet, Suggestion

__all__ = [
    "Citation",
    "Judge",
    "Judgment",
    "Match",
    "NotSearched",
    "Observation",
    "Packet",
    "Suggestion",
    "ask",
]


def __getattr__(name: str) -> object:
    # The plugin is loaded while a user waits, and must not pay for numpy.
    from importlib import import_module

    if name in __all__:
        return getattr(import_module("evidence.api" if name == "ask" else "evidence.values"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
