"""Warning a user who starts a gateway that the hooks it would ask are off."""

import logging

from agent_hooks.base.repo import Repo
from agent_hooks.live.hooks import load

_log = logging.getLogger("agent_hooks")


def warn_if_idle(repo: Repo) -> None:
    """Name each hook that is off, if nothing will decide on failed calls or if the user asked for that hook."""
    gate = load(repo.root)._gate
    deciders = {entry.name for entry in gate.hooks if "decide" in entry.offers}
    idle = not gate.active("decide")
    if idle:
        _log.warning("no hook that decides on failed calls is active, so they pass as they are")
    for entry in gate.hooks:
        status = gate.status(entry.name)
        wanted = status.enabled and deciders & {entry.name, *entry.uses}
        if (wanted or (idle and entry.name in deciders)) and not status.active:
            _log.warning("%s is off (%s): run `agent-hooks enable %s`", entry.name, status.reason, entry.name)
