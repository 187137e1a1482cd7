"""The description of an installed hook, which can be cached and read without loading its plugin."""

from typing import NamedTuple

from agent_hooks.gate.settings import JUDGE, Setting


class HookInfo(NamedTuple):
    """What config and the gate need to know of a hook or an experiment."""

    name: str
    plugin: str
    """The entry point's value, `module` or `module:attribute`."""
    version: str
    settings: tuple[Setting, ...]
    offers: tuple[str, ...] = ()
    """Which of `context`, `decide` and `tools` it has."""
    user_wide: bool = False
    uses: tuple[str, ...] = ()
    switch: str = ""
    experiment: bool = False
    needs_tools: bool = False
    """It has tools, and no `context` that would be of use without them."""

    @property
    def has_judge(self) -> bool:
        return any(setting.name == JUDGE.name for setting in self.settings)
