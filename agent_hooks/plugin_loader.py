"""Loading the hooks, experiments and commands of the plugins in the catalog."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agent_hooks.base.faults import log_fault
from agent_hooks.gate.scan import plugin_contents, plugin_manager
from agent_hooks.gate.settings import HookInfo
from agent_hooks.plugin import Experiment, Hook

if TYPE_CHECKING:
    import typer


def load_hook(entry: HookInfo) -> Hook:
    item = plugin_contents(entry.plugin)[entry.name]
    assert isinstance(item, Hook)
    return item


def load_scored(entry: HookInfo) -> Hook | Experiment:
    item: Hook | Experiment = plugin_contents(entry.plugin)[entry.name]
    return item


def add_commands(entries: Iterable[HookInfo], app: "typer.Typer") -> None:
    for target in dict.fromkeys(entry.plugin for entry in entries):
        try:
            plugin_manager(target).hook.commands(app=app)
        except Exception as error:
            log_fault(f"commands of {target}", error)
