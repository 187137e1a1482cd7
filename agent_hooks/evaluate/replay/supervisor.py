"""A script that runs a shell line, and kills every process that the line started once it ends or our parent does.

    python supervisor.py PIPE LINE

PIPE is the number of a pipe whose other end only the parent holds. It closes when the parent wants the line stopped,
and when the parent dies, even by SIGKILL. It starts once for each case, so it imports little, and nothing of ours.
"""

import os
import signal
import sys
from _thread import start_new_thread

_PR_SET_CHILD_SUBREAPER = 36


def main(pipe: int, line: str) -> int:
    os.set_inheritable(pipe, False)
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, even those that start a session of their own, as daemons do.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    defaults = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these
    shell = os.posix_spawn("/bin/sh", ["sh", "-c", line], os.environ, setpgroup=0, setsigdef=defaults)
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: _kill(shell))
    start_new_thread(_kill_when_closed, (pipe, shell))
    status = os.waitstatus_to_exitcode(os.waitpid(shell, 0)[1])
    if sys.platform == "linux":
        _kill_children()
    else:
        _kill_session()
    return status if status >= 0 else 128 - status


def _kill_when_closed(pipe: int, shell: int) -> None:
    os.read(pipe, 1)
    _kill(shell)


def _kill_children() -> None:
    """Each child that dies leaves its own children to us, so this goes on until none is left."""
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        children = [int(name) for name in os.listdir("/proc") if name.isdecimal() and _is_child(name)]
        if not (killed := [child for child in children if _kill(child)]):
            return  # the rest run as another user
        for child in killed:
            os.waitpid(child, 0)


def _is_child(process: str) -> bool:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:
            return int(file.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, IndexError):
        return False


def _kill_session() -> None:
    """Without Linux's subreaper, the line's processes are known by the session that we lead."""
    with os.popen("/bin/ps -A -o pid=") as listing:
        processes = [int(word) for word in listing.read().split()]
    for process in processes:
        try:
            if process != os.getpid() == os.getsid(process):
                _kill(process)
        except OSError:
            continue


def _kill(process: int) -> bool:
    try:
        os.kill(process, signal.SIGKILL)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2]))
