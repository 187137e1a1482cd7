"""Bringing the size in each agent's settings into line with the gate, and putting back what was there.

The caller holds the lock on settings, `transaction.one_at_a_time`.
"""

import logging
from collections.abc import Collection
from pathlib import Path

from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.files import remove_drafts
from agent_hooks.base.repo import Repo, find_repo
from agent_hooks.compaction.agents import SIZE_SETTINGS
from agent_hooks.compaction.record import (
    OTHER_HOSTS,
    AppliedSize,
    SizeRecord,
    load_record,
    record_file,
    record_files,
    record_of,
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
    record, file, size = record_of(gate.repo), record_file(gate.repo), wanted_size(gate)
    if size is None and not file.exists():
        return []
    record.home = str(gate.repo.home)
    stale = [each for each in record.applied if not _is_current(gate, record, each)]
    # A value that the user has changed or removed by hand is not set again unasked.
    record.hosts -= {
        each.host for each in stale if each.setting.project.exists() and not each.setting.is_in_place()
    }
    record.hosts |= SIZE_SETTINGS.keys() & add_to
    if not any(gate.status(hook.name).enabled for hook in gate.hooks if "compact" in hook.offers):
        record.hosts.clear()
    lines = _undo(record, stale)
    for host in sorted(record.hosts):
        lines += _set_size(gate, record, host)
    _save(file, record, size)
    return lines


def restore_sizes(
    current: Repo | None, *, host: str | None = None, everywhere: bool = True, dry_run: bool = False
) -> list[str]:
    """Put back the settings of one host or all, in every repository or the current one. Returns a line for each."""
    if current:
        record_of(current)  # it may have been moved
    lines = []
    for file in record_files():
        if not everywhere and current and file != record_file(current):
            continue
        record = load_record(file)
        chosen = [each for each in record.applied if host in (None, each.host)]
        if chosen and not Path(record.home).exists():
            lines.append(f"{record.home} is gone. If you moved it, run this there too, to take out the size.")
        elif dry_run:
            lines += [
                f"Would put {each.setting.name} back as it was in {each.setting.path}." for each in chosen
            ]
        else:
            record.hosts = record.hosts - {host} if host else set()
            lines += _undo(record, chosen)
            ongoing = {each.host: each.tokens for each in record.periods if each.end is None}
            _save(file, record, ongoing.get(OTHER_HOSTS) if host else None)
    return lines


def check_restored(*, repo: Repo | None = None, host: str | None = None) -> None:
    """Raise `InputError` if a size is still set, in that repository and host or in any."""
    for record in [record_of(repo)] if repo else map(load_record, record_files()):
        for each in record.applied:
            if host in (None, each.host) and each.setting.project.exists():
                raise InputError(
                    f"{each.setting.name} is still set in {each.setting.path}: fix it, and run this again"
                )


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
    if wanted_size(gate, applied.host) != applied.tokens or not applied.setting.is_in_place():
        return False
    worktree = find_repo(applied.setting.project)
    return not SIZE_SETTINGS[applied.host].objection(worktree, applied.tokens, record.read_original)


def _set_size(gate: Gate, record: SizeRecord, host: str) -> list[str]:
    tokens = wanted_size(gate, host)
    if tokens is None or record.applied_to(SIZE_SETTINGS[host].file(gate.repo)):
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
    hidden = ", and had git ignore that file, in .git/info/exclude" * bool(change.exclude_file)
    return [f"Set {change.name} to {change.value} in {change.path}{hidden}."]


def _undo(record: SizeRecord, applied: list[AppliedSize]) -> list[str]:
    """A setting that cannot be put back gets a warning, and stays in the record."""
    lines = []
    for each in applied:
        name, path = each.setting.name, each.setting.path
        was_in_place = each.setting.is_in_place()
        try:
            remove_drafts(Path(path))
            undo_change(each.setting)
        except (InputError, GitError, ValueError, RecursionError, OSError) as error:
            logging.getLogger("agent_hooks").warning("cannot put %s back in %s (%s)", name, path, error)
            continue
        record.applied.remove(each)
        if each.setting.is_tracked() and each.setting.is_in_place():
            lines.append(f"Git now tracks {path}, so it was not changed: remove {name} from it yourself.")
        elif was_in_place:
            lines.append(f"Put {name} back as it was in {path}.")
    return lines


def _save(file: Path, record: SizeRecord, size_in_other_hosts: int | None) -> None:
    others = {OTHER_HOSTS: size_in_other_hosts} if size_in_other_hosts else {}
    record.note_sizes({each.host: each.tokens for each in record.applied} | others)
    save_record(file, record)
