"""Changing several files so that either all of the changes are made, or none is."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agent_hooks.base.dirs import state_dir
from agent_hooks.base.errors import InputError, Refusal, describe_error
from agent_hooks.base.files import FileChange, replace_if_unchanged, signals_held, undo_log
from replay_corpus.base.folders import private_dir

_LOCK_SECONDS = 10


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Wait for other commands that change settings. Two at once would each lose the other's change."""
    import filelock

    with ExitStack() as stack:
        with suppress(OSError):  # a state folder that cannot be written must not stop `disable`
            stack.enter_context(
                filelock.FileLock(private_dir(state_dir()) / "config.lock", _LOCK_SECONDS, 0o600)
            )
        yield


@contextmanager
def all_or_nothing(if_undone: str = "Nothing was changed") -> Iterator[None]:
    """If the block fails, undo what it wrote through `base.files`, and add the outcome to the error's message.

    An interrupt or a hang-up waits until the block ends. A block inside another is part of the outer one.
    """
    if undo_log.get() is not None:
        yield
        return
    log: list[FileChange] = []
    with signals_held():
        try:
            token = undo_log.set(log)
            try:
                yield
            finally:
                undo_log.reset(token)
        except Exception as error:
            left = dict.fromkeys(str(change.path) for change in reversed(log) if not _undo(change))
            if not isinstance(error, OSError | InputError | Refusal):
                raise
            outcome = if_undone
            if left:
                outcome = (
                    f"These files stay changed: {', '.join(left)}. `agent-hooks uninstall --all` undoes that"
                )
            kind = Refusal if isinstance(error, Refusal) else InputError
            raise kind(f"{describe_error(error)}. {outcome}.") from None


def make_folders(folder: Path) -> None:
    """Make a folder and its missing parents. A transaction that fails removes them again."""
    if folder.is_dir():
        return
    make_folders(folder.parent)
    folder.mkdir(exist_ok=True)
    if (log := undo_log.get()) is not None:
        log.append(FileChange(folder, None, None, 0))


def _undo(change: FileChange) -> bool:
    """Put a file back. One that another program has saved since is left alone."""
    if change.before is change.after is None:  # a folder
        with suppress(OSError):
            os.rmdir(change.path)
        return True
    try:
        make_folders(change.path.parent)
        return replace_if_unchanged(change.path, change.after, change.before, mode=change.mode)
    except OSError:
        return False
