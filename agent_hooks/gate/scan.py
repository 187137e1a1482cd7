"""Finding and importing the installed plugins. The built-in hooks are found the same way."""

import inspect
import pkgutil
import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import pluggy

from agent_hooks.base.faults import log_fault
from agent_hooks.gate.settings import ENABLED, FORCE, FRAME_TABLES, HOLDOUT_TABLE, JUDGE, HookInfo

if TYPE_CHECKING:
    import typer

_GROUP = "agent_hooks"
_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
_RESERVED = {*FRAME_TABLES, HOLDOUT_TABLE, "format", "repo"}
# In the order of a turn, which is also the order in which hooks are listed.
_OFFERS = {
    "context": ("context", "on_event"),
    "tools": ("tools",),
    "decide": ("decide",),
    "compact": ("compact_at",),
}

_hookspec = pluggy.HookspecMarker(_GROUP)
_report_once = cache(log_fault)


class _Specs:
    """What a plugin may implement."""

    @staticmethod
    @_hookspec
    def hooks() -> Sequence[Any]:
        """The plugin's `Hook`s."""
        raise NotImplementedError

    @staticmethod
    @_hookspec
    def experiments() -> Sequence[Any]:
        """The plugin's `Experiment`s."""
        raise NotImplementedError

    @staticmethod
    @_hookspec
    def commands(app: "typer.Typer") -> None:
        """Add commands to `agent-hooks`."""


def scan() -> tuple[list[HookInfo], list[str], bool]:
    """Describe all that is installed: the entries, their source files, and whether every plugin loaded."""
    from importlib.metadata import entry_points

    entries: dict[str, HookInfo] = {}
    sources: list[str] = []
    complete = True
    for point in sorted(entry_points(group=_GROUP), key=lambda point: point.name):
        try:
            found = [
                _describe(item, point.value, point.dist.version if point.dist else "")
                for item in plugin_contents(point.value).values()
            ]
            if taken := sorted({entry.name for entry in found} & {*entries, *_RESERVED}):
                raise ValueError(f"the name {taken[0]} is taken")
        except Exception as error:  # one broken plugin must not stop the others
            _report_once(f"plugin {point.name}", f"{type(error).__name__}: {error}")
            complete = False
            continue
        entries |= {entry.name: entry for entry in found}
        sources.append(inspect.getfile(pkgutil.resolve_name(point.module)))
    listed = sorted(
        entries.values(), key=lambda each: min(map(list(_OFFERS).index, each.offers), default=len(_OFFERS))
    )
    return listed, sources, complete


@cache
def plugin_manager(target: str) -> pluggy.PluginManager:
    """Each plugin has its own manager, so that running one hook imports no other."""
    manager = pluggy.PluginManager(_GROUP)
    manager.add_hookspecs(_Specs)
    manager.register(pkgutil.resolve_name(target))
    manager.check_pending()
    return manager


@cache
def plugin_contents(target: str) -> dict[str, Any]:
    calls = plugin_manager(target).hook
    return {item.name: item for answer in (*calls.hooks(), *calls.experiments()) for item in answer}


def _describe(item: Any, target: str, version: str) -> HookInfo:
    if not _NAME.fullmatch(item.name):
        raise ValueError(f"{item.name!r} is not a name of lower-case words joined by hyphens")
    if not hasattr(item, "settings"):  # an experiment
        return HookInfo(item.name, target, version, (JUDGE,), experiment=True)
    return HookInfo(
        item.name,
        target,
        version,
        (ENABLED._replace(user_only=bool(item.compact_at)), FORCE, *item.settings),
        offers=tuple(offer for offer in _OFFERS if any(getattr(item, name) for name in _OFFERS[offer])),
        user_wide=item.user_wide,
        uses=tuple(item.uses),
        switch=item.switch,
        needs_tools=bool(item.tools and not item.context),
        revision=item.trial.revision,
    )
