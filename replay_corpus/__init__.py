"""Find coding agents' logs and read them into one `Session` model."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from replay_corpus.corpus import Corpus, newest_session, read_corpus
    from replay_corpus.model import (
        Added,
        Compaction,
        LineRange,
        ModelError,
        Search,
        Session,
        Step,
        Subagent,
        Summary,
        ToolCall,
        Turn,
        Usage,
    )
    from replay_corpus.problems import CorpusError
    from replay_corpus.recorder import Recorder
    from replay_corpus.sessions.steps import Find, finds, search_runs, total_usage
    from replay_corpus.sources.places import logged_folders

__all__ = [
    "Added",
    "Compaction",
    "Corpus",
    "CorpusError",
    "Find",
    "LineRange",
    "ModelError",
    "Recorder",
    "Search",
    "Session",
    "Step",
    "Subagent",
    "Summary",
    "ToolCall",
    "Turn",
    "Usage",
    "finds",
    "logged_folders",
    "newest_session",
    "read_corpus",
    "search_runs",
    "total_usage",
]

_MODULES = {
    "Corpus": "corpus",
    "CorpusError": "problems",
    "Recorder": "recorder",
    "logged_folders": "sources.places",
    "newest_session": "corpus",
    "read_corpus": "corpus",
    **dict.fromkeys(("Find", "finds", "search_runs", "total_usage"), "sessions.steps"),
}


def __getattr__(name: str) -> object:
    # Hooks reach git through this package on every prompt, and must not pay for the readers.
    from importlib import import_module

    if name in __all__:
        return getattr(import_module(f"replay_corpus.{_MODULES.get(name, 'model')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
