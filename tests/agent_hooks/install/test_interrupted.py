"""A change to a user's settings that fails or is killed leaves no copy of them, and no half of the change."""

import os
import signal
import subprocess
import sys

import pytest
from support import command

from agent_hooks import InputError
from agent_hooks.base.files import delete_file, write_atomic
from agent_hooks.base.transaction import all_or_nothing, make_folders

SIGNALLED = """
import os, sys
from agent_hooks._main import agent_hooks
number, fsync = int(sys.argv.pop()), os.fsync

def signal_once_the_copy_is_written(descriptor):
    fsync(descriptor)
    os.kill(os.getpid(), number)

os.fsync = signal_once_the_copy_is_written
agent_hooks()
"""


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
@pytest.mark.parametrize(
    ("args", "path", "text"),
    [
        (("install", "claude-code"), ".claude/settings.json", '{"env": {"KEY": "top-secret"}}'),
        (("disable", "genome"), ".config/agent-hooks/config.toml", "# top-secret\n"),
    ],
    ids=["install", "disable"],
)
def test_no_copy_outlives_a_signal_or_else_the_next_run(home, name, args, path, text):
    (file := home / path).parent.mkdir(parents=True)
    file.write_text(text)
    command("agent-hooks", "status")  # so that the first write is not that of a cache

    def copies():
        return [each for each, data in files(home).items() if b"top-secret" in data and each != file]

    done = subprocess.run(
        [sys.executable, "-c", SIGNALLED, *args, str(int(signal.Signals[name]))], capture_output=True
    )
    assert done.returncode != 0
    if name == "SIGKILL":
        assert (len(copies()), file.read_text()) == (1, text)
        command("agent-hooks", "uninstall", "pi")
    assert copies() == []
    assert "top-secret" in file.read_text()


def test_a_failed_transaction_puts_back_files_modes_and_folders(tmp_path):
    (folder := tmp_path / "work").mkdir()
    for name in ("edited", "deleted"):
        (folder / name).write_text(name)
        (folder / name).chmod(0o640)
    before = files(folder)
    with pytest.raises(InputError, match="Nothing was changed"), all_or_nothing():
        write_atomic(folder / "edited", b"one")
        write_atomic(folder / "edited", b"two")
        delete_file(folder / "deleted")
        make_folders(folder / "new/inner")
        write_atomic(folder / "new/inner/file", b"")
        write_atomic(folder / "missing/file", b"")
    assert files(folder) == before
    assert [path.stat().st_mode & 0o777 for path in folder.iterdir()] == [0o640] * 2


def test_a_file_that_another_program_saved_meanwhile_is_kept_and_named(tmp_path):
    with pytest.raises(InputError, match=r"stay changed: .*shared") as raised, all_or_nothing():
        write_atomic(tmp_path / "shared", b"ours")
        (tmp_path / "shared").write_text("ours and theirs")
        write_atomic(tmp_path / "missing/file", b"")
    assert "Nothing was changed" not in str(raised.value)
    assert (tmp_path / "shared").read_text() == "ours and theirs"
