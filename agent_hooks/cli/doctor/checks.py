"""`doctor`'s checks: of the machine, the config, the enabled hooks, the hosts and the fault log."""

import os
import time
from collections.abc import Iterator
from typing import Literal

from agent_hooks.base.dirs import cache_dir, state_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.faults import fault_file, read_faults
from agent_hooks.base.repo import Repo
from agent_hooks.cli import advice
from agent_hooks.cli.compaction import sizes_in_force
from agent_hooks.cli.doctor import Finding
from agent_hooks.cli.doctor.hosts import check_hosts
from agent_hooks.cli.failed_calls import reach_by_agent
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import installed_hosts
from agent_hooks.hosts.host import find_program
from agent_hooks.install.program import NAME
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime

_RECENT_SECONDS = 86_400
_FAULTS_SHOWN = 3


def examine(repo: Repo) -> Iterator[Finding]:
    if not find_program("git"):
        yield Finding("problem", "git", "it is not on PATH: install it")
    for folder in (state_dir(), cache_dir()):
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield Finding(
                "problem", "folders", f"hooks keep their files in {folder}: make it a writable folder"
            )
    has_tools = False
    try:
        gate = Gate(repo)
        yield from _hooks(gate)
        yield from _where_hooks_act(gate)
        has_tools = bool(gate.active("tools"))
    except InputError as error:
        yield Finding("problem", "config", f"no hook runs until this is fixed: {error}")
    yield from check_hosts(repo, has_tools)
    yield from _faults()


def _hooks(gate: Gate) -> Iterator[Finding]:
    for warning in gate.config.warnings:
        yield Finding("problem", "config", warning)
    enabled = [entry for entry in gate.hooks if gate.status(entry.name).enabled]
    if not enabled:
        yield Finding("note", "hooks", f"none is enabled: run `{NAME} setup`")
    for entry in enabled:
        if (status := gate.status(entry.name)).active:
            yield Finding("ok", entry.name, status.reason)
        else:
            step = advice.next_step(gate, entry.name) or f"Run `{NAME} disable {entry.name}`."
            yield Finding("problem", entry.name, f"it is enabled but off, because {status.cause}. {step}")
        try:
            diagnose = load_hook(entry).diagnose
            problems = list(diagnose(Runtime(gate))) if diagnose else []
        except Exception as error:
            problems = [f"its own check failed ({type(error).__name__}: {error}): reinstall its package"]
        yield from (Finding("problem", entry.name, problem) for problem in problems)


def _where_hooks_act(gate: Gate) -> Iterator[Finding]:
    for size in sizes_in_force(gate):
        if size.tokens or size.is_problem or gate.active("compact"):
            level: Literal["ok", "note", "problem"] = (
                "problem" if size.is_problem else "ok" if size.tokens else "note"
            )
            yield Finding(level, size.host, f"it {size.text}")
    for entry in gate.active("decide"):
        for reach in reach_by_agent(installed_hosts(gate.repo)).values():
            yield Finding("ok" if reach.acts else "note", f"where {entry.name} acts", reach.text)


def _faults() -> Iterator[Finding]:
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - _RECENT_SECONDS))
    faults = [fault for fault in read_faults() if isinstance(fault, dict)]
    latest = {f"in {each.get('where')}: {each.get('cause')}": str(each.get("time")) for each in faults}
    for text, when in sorted(latest.items(), key=lambda pair: pair[1])[-_FAULTS_SHOWN:]:
        yield Finding("problem" if when >= since else "note", "fault", f"{when} {text}")
    if any(when >= since for when in latest.values()):
        yield Finding("note", "fault", f"a fault counts for a day; once it is fixed, delete {fault_file()}")
