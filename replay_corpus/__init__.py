"""Find coding agents' logs and read them into one `Session` model."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from replay_corpus._corpus import Corpus, read_corpus
    from replay_corpus._model import ModelError, Search, Session, Summary, ToolCall, Turn
    from replay_corpus._problems import CorpusError
    from replay_corpus._recorder import Recorder
    from replay_corpus._sources.places import logged_folders

__all__ = [
    "Corpus",
    "CorpusError",
    "ModelError",
    "Recorder",
    "Search",
    "Session",
    "Summary",
    "ToolCall",
    "Turn",
    "logged_folders",
    "read_corpus",
]

_MODULES = {
    "Corpus": "_corpus",
    "CorpusError": "_problems",
    "Recorder": "_recorder",
    "logged_folders": "_sources.places",
    "read_corpus": "_corpus",
}


def __getattr__(name: str) -> object:
    # Hooks reach git through this package on every prompt, and must not pay for the readers.
    if name in __all__:
        return getattr(import_module(f"replay_corpus.{_MODULES.get(name, '_model')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
