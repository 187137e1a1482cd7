"""Finding what is silently wrong. Hooks never show an agent an error, so this is where errors surface."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from agent_hooks._base.dirs import cache_dir, state_dir
from agent_hooks._base.errors import InputError
from agent_hooks._base.faults import fault_file, read_faults
from agent_hooks._base.repo import Repo
from agent_hooks._gate.gate import Gate
from agent_hooks._hosts import NAMES, find_host
from agent_hooks._hosts.host import Host
from agent_hooks._install.agent_files import read_file
from agent_hooks._install.install import understanding
from agent_hooks._install.program import NAME, Program
from agent_hooks._plugins import load_hook
from agent_hooks._runtime import Runtime

_RECENT_SECONDS = 86_400
_FAULTS_SHOWN = 3


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    subject: str
    text: str
    """For a problem, this names the cure."""


def examine(repo: Repo) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding("problem", "git", "it is not on PATH: install it")
    for folder in (state_dir(), cache_dir()):
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield Finding(
                "problem", "folders", f"hooks keep their files in {folder}: make it a writable folder"
            )
    deciding: list[str] = []
    try:
        gate = Gate(repo)
        yield from _hooks(gate)
        deciding = [entry.name for entry in gate.active("decide")]
    except InputError as error:
        yield Finding("problem", "config", f"no hook runs until this is mended: {error}")
    installs = [(host, roots) for host in map(find_host, NAMES) if (roots := host.installs(repo))]
    for host, roots in installs:
        yield from _host(host, roots, repo)
        if host.route and deciding:
            text = f"its failed calls reach {', '.join(deciding)} only if you start it with `{NAME} run {host.name}`"
            yield Finding("note", host.name, text)
    if not installs:
        yield Finding(
            "note", "agents", f"none calls the suite: run `{NAME} install HOST` ({', '.join(NAMES)})"
        )
    yield from _faults()


def _hooks(gate: Gate) -> Iterator[Finding]:
    for warning in gate.config.warnings:
        yield Finding("problem", "config", warning)
    enabled = [entry for entry in gate.hooks if gate.standing(entry.name).enabled]
    if not enabled:
        yield Finding("note", "hooks", f"none is enabled: run `replay-eval`, then `{NAME} enable NAME`")
    for entry in enabled:
        standing = gate.standing(entry.name)
        if standing.active:
            yield Finding("ok", entry.name, standing.reason)
        else:
            cure = f"run `replay-eval --hook {entry.name}`, or `{NAME} disable {entry.name}`"
            yield Finding("problem", entry.name, f"{standing.reason}, so it does not run: {cure}")
        try:
            diagnose = load_hook(entry).diagnose
            problems = list(diagnose(Runtime(gate))) if diagnose else []
        except Exception as error:
            problems = [f"its own check failed ({type(error).__name__}: {error}): reinstall its package"]
        yield from (Finding("problem", entry.name, problem) for problem in problems)


def _host(host: Host, roots: list[Path | None], repo: Repo) -> Iterator[Finding]:
    problems = [*(problem for root in roots for problem in _files(host, root)), *host.diagnose(repo)]
    yield from (Finding("problem", host.name, problem) for problem in dict.fromkeys(problems))
    if not problems:
        scopes = " and ".join("this repository" if root else "you" for root in roots)
        yield Finding("ok", host.name, f"installed for {scopes}")
    if not shutil.which(host.executable):
        yield Finding("note", host.name, f"{host.executable} is not on PATH")


def _files(host: Host, root: Path | None) -> Iterator[str]:
    again = f"run `{NAME} install {host.name}{' --shared' if root else ''}` again"
    if root and not shutil.which(NAME):
        yield f"the repository's files start {NAME} by name, and it is not on PATH: add its folder to PATH"
    for index, edit in enumerate(host.edits(root, Program())):
        try:
            with understanding(edit.path):
                text = read_file(edit.path)
                programs = edit.programs(text)
                current = edit if root or not programs else host.edits(root, Program(programs[0]))[index]
                complete = current.is_in(text)
        except (InputError, OSError) as error:
            yield str(error)
            continue
        if not root and (missing := [program for program in programs if not shutil.which(program)]):
            yield f"{edit.path} starts {missing[0]}, which is missing or not executable: {again}"
        elif not complete:
            yield f"the suite's entries in {edit.path} are missing or out of date: {again}"


def _faults() -> Iterator[Finding]:
    since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - _RECENT_SECONDS))
    faults = [fault for fault in read_faults() if isinstance(fault, dict)]
    latest = {f"in {each.get('where')}: {each.get('cause')}": str(each.get("time")) for each in faults}
    for text, when in sorted(latest.items(), key=lambda pair: pair[1])[-_FAULTS_SHOWN:]:
        yield Finding("problem" if when >= since else "note", "fault", f"{when} {text}")
    if any(when >= since for when in latest.values()):
        yield Finding("note", "fault", f"a fault counts for a day; once it is mended, delete {fault_file()}")
