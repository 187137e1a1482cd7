"""Hooks for coding agents that stay off until they win on your own past sessions.

The manual says which names are public: those below, and those of `agent_hooks.plugin` and `agent_hooks.judge`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_hooks.base.errors import InputError
    from agent_hooks.base.version import __version__ as __version__
    from agent_hooks.live.hooks import Hooks, load
    from agent_hooks.plugin import Decision, Tool

__all__ = ["Decision", "Hooks", "InputError", "Tool", "load"]

_HOMES = {
    "Decision": "plugin",
    "Tool": "plugin",
    "Hooks": "live.hooks",
    "load": "live.hooks",
    "InputError": "base.errors",
    "__version__": "base.version",
}


def __getattr__(name: str) -> object:
    # A hook process imports this package on every prompt, most often to find that it has nothing to do.
    from importlib import import_module

    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
