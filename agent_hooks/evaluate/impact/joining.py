"""Joining a repository's record of use to its logs."""

from collections.abc import Sequence
from pathlib import Path

from agent_hooks.base.dirs import cache_dir
from agent_hooks.base.errors import InputError
from agent_hooks.base.faults import log_fault
from agent_hooks.base.files import keep_damaged, write_atomic
from agent_hooks.evaluate.impact.counts import (
    HookCounts,
    HookUse,
    SessionCounts,
    anonymous_id,
    encode_export,
    merged,
    read_export,
    warn,
)
from agent_hooks.evaluate.impact.measuring import measure_hooks, measure_work
from agent_hooks.gate.gate import Gate
from agent_hooks.live.usage import Line, read_records, usage_dir
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime
from replay_corpus import CorpusError, read_corpus


def count_sessions(gate: Gate, logs: Sequence[Path] = ()) -> list[SessionCounts]:
    """The counts of every session that was ever recorded. They are saved, since agents delete old logs."""
    records = list(read_records(gate.repo))
    by_session = {lines[0]["session"]: lines for lines in records if lines[0]["session"]}
    file = usage_dir(gate.repo).with_suffix(".counts.json")
    saved = _read_saved(file)
    if not records and not logs:
        return saved
    try:
        corpus = read_corpus(gate.repo.root, logs, cache=cache_dir() / "corpus")
    except CorpusError as error:
        raise InputError(str(error)) from None
    for problem in corpus.problems if logs else ():
        warn("%s", problem)
    summaries, tools = {summary.id: summary for summary in corpus.summaries}, _tool_names(gate)
    counted = []
    for name, lines in by_session.items():
        session = corpus.load(summaries[name]) if name in summaries else None
        work = measure_work(session) if session else None
        counted.append(SessionCounts(anonymous_id(name), measure_hooks(lines, session, tools), work))
    sessions = merged([*saved, *counted])
    if sessions != saved:
        _save(file, sessions)
    recorded = {session.id for session in counted}
    unplaced = _calls_without_session(records, [each for each in sessions if each.id in recorded])
    return unplaced + sessions


def _read_saved(file: Path) -> list[SessionCounts]:
    """A damaged file is moved aside, since it may hold the only counts of logs that are gone."""
    try:
        return read_export(file) if file.is_file() else []
    except ValueError as error:
        kept = keep_damaged(file)
        warn("the saved counts of older sessions are damaged (%s). The file is kept as %s", error, kept)
        return []


def _save(file: Path, sessions: list[SessionCounts]) -> None:
    try:
        write_atomic(file, encode_export(sessions))
    except OSError as error:
        warn("the counts could not be saved in %s: %s", file, error.strerror)


def _calls_without_session(records: list[list[Line]], counted: list[SessionCounts]) -> list[SessionCounts]:
    """Most hosts give the MCP server no session id. The calls that no session's log shows are counted here."""
    calls = [line["hook"] for lines in records for line in lines if line["event"] == "call"]
    hooks = {}
    for name in sorted(set(calls)):
        placed = sum(session.hooks[name].use.calls for session in counted if name in session.hooks)
        if calls.count(name) > placed:
            hooks[name] = HookCounts(use=HookUse(calls=calls.count(name) - placed))
    began = min((lines[0]["time"] for lines in records), default=0)  # the same in each of this user's exports
    return [SessionCounts(f"-{anonymous_id(str(began))}", hooks)] if hooks else []


def _tool_names(gate: Gate) -> dict[str, list[str]]:
    names = {}
    for hook in gate.hooks:
        try:
            tools = load_hook(hook).tools
            names[hook.name] = [tool.name for tool in tools(Runtime(gate))] if tools else []
        except Exception as error:
            log_fault(hook.name, error)
    return names
