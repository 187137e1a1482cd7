"""Bringing the size in each agent's settings into line with the gate, and putting back what was there."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.files import remove_drafts
from agent_hooks.base.repo import Repo
from agent_hooks.compaction.agents import SIZE_SETTINGS
from agent_hooks.compaction.record import (
    AppliedSize,
    Period,
    SizeRecord,
    load_record,
    record_file,
    record_files,
    save_record,
)
from agent_hooks.gate.gate import Gate
from agent_hooks.hosts import find_host
from agent_hooks.install.project_setting import ChangedSetting, make_change, plan_change, undo_change
from agent_hooks.live.compaction_size import wanted_size
from replay_corpus.base.git import GitError


def update_sizes(gate: Gate, add_to: Collection[str] = ()) -> list[str]:
    """Correct or take out the sizes that are set, and set one in the hosts `add_to`. Returns a line for each change.

    A host in which the size cannot be set is left alone, and `describe_sizes` says why.
    """
    file, is_on = record_file(gate.repo), bool(gate.active("compact"))
    if not is_on and not file.exists():
        return []
    with _editing(file) as record:
        _note_period(record, is_on)
        stale = [each for each in record.applied if not _is_current(gate, record, each)]
        # A value that the user has changed or removed by hand is not set again unasked.
        hosts = {*add_to, *(each.host for each in stale if each.setting.is_in_place())}
        lines = _undo(record, stale)
        for host in sorted(hosts & SIZE_SETTINGS.keys()):
            lines += _set_size(gate, record, host)
        return lines


def restore_sizes(*, repo: Repo | None = None, host: str | None = None, dry_run: bool = False) -> list[str]:
    """Put back the settings of one repository or all, and of one host or all. Returns a line for each change."""
    lines = []
    for file in filter(Path.exists, [record_file(repo)] if repo else record_files()):
        chosen = [each for each in load_record(file).applied if host in (None, each.host)]
        if dry_run:
            lines += [
                f"Would put {each.setting.name} back as it was in {each.setting.path}." for each in chosen
            ]
            continue
        with _editing(file) as record:
            lines += _undo(record, chosen)
            if host is None:
                _note_period(record, is_on=False)
    return lines


def plan_size(repo: Repo, record: SizeRecord, host: str, tokens: int) -> tuple[ChangedSetting, str]:
    """The change that sets a size in a host, and the file's new text. Raises `Refusal` with the reason not to."""
    setting = SIZE_SETTINGS[host]
    file = setting.file(repo)
    if objection := setting.objection(repo, tokens, record.read_original):
        raise Refusal(objection)
    if file.parent.resolve() == find_host(host).folder().resolve():
        raise Refusal(f"{file} would apply to all your projects, and only this one was scored")
    try:
        return plan_change(file, setting.keys, setting.value(tokens), is_personal=setting.is_personal)
    except (InputError, GitError) as error:
        raise Refusal(str(error)) from None
    except (ValueError, RecursionError, OSError) as error:
        raise Refusal(f"{file} cannot be read ({error})") from None


def _is_current(gate: Gate, record: SizeRecord, applied: AppliedSize) -> bool:
    return (
        wanted_size(gate, applied.host) == applied.tokens
        and applied.setting.is_in_place()
        and not SIZE_SETTINGS[applied.host].objection(gate.repo, applied.tokens, record.read_original)
    )


def _set_size(gate: Gate, record: SizeRecord, host: str) -> list[str]:
    path = str(SIZE_SETTINGS[host].file(gate.repo).resolve())
    tokens = wanted_size(gate, host)
    if tokens is None or any(each.setting.path == path for each in record.applied):
        return []
    try:
        change, text = plan_size(gate.repo, record, host, tokens)
    except Refusal:
        return []
    record.applied.append(applied := AppliedSize(host, tokens, change))
    save_record(record_file(gate.repo), record)  # first, so that the change can be undone even after a kill
    try:
        make_change(change, text)
    except (Refusal, OSError) as error:
        _undo(record, [applied])
        return [f"Could not set the size in {host}: {describe_error(error)}."]
    return [f"Set {change.name} to {change.value} in {change.path}."]


def _undo(record: SizeRecord, applied: list[AppliedSize]) -> list[str]:
    lines = []
    for each in applied:
        name, path = each.setting.name, each.setting.path
        was_in_place = each.setting.is_in_place()
        try:
            undo_change(each.setting)
        except (InputError, ValueError, RecursionError, OSError) as error:
            raise InputError(
                f"cannot put {name} back in {path} ({error}): fix that, and run this again"
            ) from None
        record.applied.remove(each)
        lines += [f"Put {name} back as it was in {path}."] if was_in_place else []
    return lines


def _note_period(record: SizeRecord, is_on: bool) -> None:
    is_open = bool(record.periods) and record.periods[-1].end is None
    if is_on and not is_open:
        record.periods.append(Period(datetime.now(UTC)))
    elif is_open and not is_on:
        record.periods[-1].end = datetime.now(UTC)


@contextmanager
def _editing(file: Path) -> Iterator[SizeRecord]:
    """The caller holds the lock on settings, `transaction.one_at_a_time`."""
    record = load_record(file)
    for each in record.applied:
        remove_drafts(Path(each.setting.path))
    try:
        yield record
    finally:
        save_record(file, record)
