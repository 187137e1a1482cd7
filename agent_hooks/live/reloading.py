"""The currently active hooks, for servers that keep running after an `enable` or a `disable`."""

import threading
from collections.abc import Callable

from agent_hooks.base.caches import prune_caches_if_due
from agent_hooks.base.faults import log_fault
from agent_hooks.base.repo import Repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.settings import HookInfo
from agent_hooks.live.hooks import Hooks
from agent_hooks.plugin_loader import load_hook


class LiveHooks:
    """`wanted` picks the hooks whose caches this server keeps warm."""

    def __init__(self, repo: Repo, wanted: Callable[[HookInfo], bool]) -> None:
        self._repo = repo._replace(folder="")
        self._wanted = wanted
        self._state: object = None
        self._hooks = Hooks(_ClosedGate(self._repo))
        self._lock = threading.Lock()
        self._warming: threading.Thread | None = None

    def current(self) -> Hooks:
        """Reads the config again. Returns the same object, with all that it has loaded, unless something changed."""
        with self._lock:
            try:
                gate = Gate(self._repo)
                state: object = (
                    gate.config.chosen,
                    [entry for entry in gate.hooks if gate.is_active(entry.name)],
                )
                if state != self._state:
                    self._hooks = Hooks(gate)
            except Exception as error:
                if (state := str(error)) != self._state:
                    log_fault("config", error)
                    self._hooks = Hooks(_ClosedGate(self._repo))
            self._state = state
            return self._hooks

    def warm(self) -> bool:
        """Start filling the active hooks' caches in the background. Returns False if the last call is still running."""
        if self._warming and self._warming.is_alive():
            return False
        self._warming = threading.Thread(target=self._warm, daemon=True)
        self._warming.start()
        return True

    def _warm(self) -> None:
        hooks = self.current()
        for entry in filter(self._wanted, hooks.gate.hooks):
            try:
                if hooks.gate.is_active(entry.name) and (warm := load_hook(entry).warm):
                    warm(hooks._runtime)
            except Exception as error:
                log_fault(f"warming {entry.name}", error)
        if hooks.gate.hooks:
            prune_caches_if_due(hooks._runtime.settings("limits")["cache_mb"])


class _ClosedGate(Gate):
    """Stands in while the config cannot be read."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.catalog = {}
