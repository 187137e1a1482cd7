"""`doctor`'s checks of each host in which the suite is installed."""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from agent_hooks.base.errors import InputError
from agent_hooks.base.repo import Repo
from agent_hooks.cli.doctor import Finding
from agent_hooks.hosts import NAMES, find_host
from agent_hooks.hosts.host import Host, find_program
from agent_hooks.install.agent_files import read_file
from agent_hooks.install.install import naming_file
from agent_hooks.install.program import NAME, Program
from agent_hooks.install.record import installed_at
from agent_hooks.live.heartbeat import last_call
from replay_corpus import CorpusError, newest_session
from replay_corpus.base.git import GitError

_CALL_SECONDS = 60
"""A session's only call to the suite can come this long before the first line of its log."""


def check_hosts(repo: Repo, has_tools: bool) -> Iterator[Finding]:
    hosts = [host for host in map(find_host, NAMES) if host.installs(repo)]
    if not hosts:
        yield Finding("note", "agents", f"none is connected: run `{NAME} install HOST` ({', '.join(NAMES)})")
    with ThreadPoolExecutor() as pool:  # an agent takes up to seconds to tell its version
        for host, findings in zip(hosts, pool.map(lambda host: list(_check(host, repo)), hosts), strict=True):
            yield from findings
            if has_tools and (advice := host.tool_advice(repo.root)):
                yield Finding("note", host.name, advice)


def _check(host: Host, repo: Repo) -> Iterator[Finding]:
    roots, version = host.installs(repo), host.version()
    findings = [
        *(finding for root in roots for finding in _check_files(host, root)),
        *(Finding("problem", host.name, problem) for problem in host.diagnose(repo, version)),
        *_check_calls(host, roots, repo),
    ]
    scopes = " and ".join("this repository" if root else "you" for root in roots)
    yield from dict.fromkeys(findings) or [Finding("ok", host.name, f"installed for {scopes}")]
    yield _check_version(host, version)


def _check_version(host: Host, version: str) -> Finding:
    tested = " and ".join(host.tested) or "no version"
    if not host.program():
        return Finding("note", host.name, f"{host.executable} is not on PATH, so its version is not known")
    if not version:
        return Finding("note", host.name, f"`{host.executable} --version` gave no version")
    if version.split(".")[0] not in [each.split(".")[0] for each in host.tested]:
        text = f"version {version} is a major version that is not tested: the suite was tested with {tested}"
        return Finding("note", host.name, text)
    return Finding("ok", host.name, f"version {version} (tested with {tested})")


def _check_files(host: Host, root: Path | None) -> Iterator[Finding]:
    again = f"run `{NAME} install {host.name}{' --shared' if root else ''}` again"
    if root and not find_program(NAME):
        text = f"the repository's files start {NAME} by name, and it is not on PATH: add its folder to PATH"
        yield Finding("problem", host.name, text)
    for index, edit in enumerate(host.edits(root, Program())):
        try:
            with naming_file(edit.path):
                text = read_file(edit.path)
                programs = edit.programs(text)
                wanted = edit if root or not programs else host.edits(root, Program(programs[0]))[index]
                is_current, works = wanted.is_in(text), wanted.works_in(text)
        except (InputError, OSError) as error:
            yield Finding("problem", host.name, str(error))
            continue
        # Codex runs hooks from either of its two files.
        works = works or (edit.holds_hooks and edit.path not in host.hook_files(root))
        if not root and (missing := [program for program in programs if not shutil.which(program)]):
            yield Finding(
                "problem",
                host.name,
                f"{edit.path} starts {missing[0]}, which is missing or not executable: {again}",
            )
        elif not works:
            yield Finding("problem", host.name, f"the suite's entries in {edit.path} are missing: {again}")
        elif not is_current:
            yield Finding("note", host.name, f"the suite's entries in {edit.path} are out of date: {again}")


def _check_calls(host: Host, roots: list[Path | None], repo: Repo) -> Iterator[Finding]:
    """Whether the host's sessions since the install have called the hook command."""
    installed = min(installed_at(file) for root in roots for file in host.hook_files(root))
    try:
        newest = newest_session(host.name, None if None in roots else repo.root)
    except (CorpusError, GitError) as error:
        yield Finding("note", host.name, f"cannot tell whether its sessions call the suite: {error}")
        return
    upgraded = os.path.getmtime(__file__)  # an earlier release may have taken calls without noting them
    if newest is None or (began := newest.timestamp()) <= max(installed, upgraded):
        return
    called, when = last_call(host.name), time.strftime("%Y-%m-%d %H:%M", time.localtime(began))
    fix = f"check that it loads and trusts {host.hook_files(roots[0])[0]}, and restart it"
    if called is None or called < installed:
        text = f"it has had sessions since the install (the last on {when}) and has never called the suite: {fix}"
        yield Finding("problem", host.name, text)
    elif called < began - _CALL_SECONDS:
        yield Finding("note", host.name, f"its last session, on {when}, did not call the suite: {fix}")
