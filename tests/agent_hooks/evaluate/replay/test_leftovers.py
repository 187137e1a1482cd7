"""Nothing of a user's command outlives the replay that ran it."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest
from support import SCRIPTS

from agent_hooks.evaluate.replay.checkout import scratch_folder
from agent_hooks.evaluate.replay.external_command import CommandError, run_command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can follow a daemon")


def is_running(process):
    try:
        with open(f"/proc/{process}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_until(is_done):
    give_up = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < give_up
        time.sleep(0.02)


@pytest.fixture
def sleeper(tmp_path):
    """A line that starts a long sleep, and the file in which it puts its process id."""
    started = tmp_path / "pid"
    return f"sh -c 'echo $$ > {started}.new; mv {started}.new {started}; exec sleep 100'", started


@pytest.mark.parametrize("wrapper", ["timeout 100 {} &", "(setsid {} &);", "nohup {} &"])
def test_a_process_that_leaves_the_commands_group_ends_with_it(tmp_path, sleeper, wrapper):
    line, started = sleeper
    waits = f"until [ -e {started} ]; do sleep 0.01; done; echo done"
    assert run_command(f"{wrapper.format(line)} {waits}", tmp_path, "", {}, 60) == ("done\n", False)
    assert not is_running(int(started.read_text()))


def test_a_process_that_leaves_the_commands_group_ends_at_a_limit(tmp_path, sleeper):
    line, started = sleeper
    floods = f"until [ -e {started} ]; do sleep 0.01; done; yes >&2"
    with pytest.raises(CommandError, match="stderr"):
        run_command(f"timeout 100 {line} & {floods}", tmp_path, "", {}, 60)
    assert not is_running(int(started.read_text()))


@pytest.mark.parametrize(("stop", "jobs"), [("SIGHUP", "1"), ("SIGKILL", "1"), ("SIGKILL", "2")])
def test_a_killed_replay_leaves_no_process_and_no_checkout(record, tmp_path, sleeper, stop, jobs):
    record(3)
    (scratch := tmp_path / "scratch").mkdir()
    line, started = sleeper
    replay = [SCRIPTS / "replay-eval", "--jobs", jobs, "--context-command", f"timeout 100 {line}"]
    with subprocess.Popen(replay, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        wait_until(started.exists)
        assert list(scratch.rglob("a.py"))
        run.send_signal(getattr(signal, stop))
    wait_until(lambda: not is_running(int(started.read_text())) and not list(scratch.iterdir()))


def test_the_next_run_removes_what_a_power_cut_left_and_spares_a_run_that_is_going(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (left := tmp_path / "replay-eval-left/checkouts/app").mkdir(parents=True)
    (unrelated := tmp_path / "replay-eval-notes").mkdir()
    left.chmod(0o500)
    with scratch_folder() as going, scratch_folder():
        assert going.is_dir()
    assert list(tmp_path.glob("replay-eval-*")) == [unrelated]
