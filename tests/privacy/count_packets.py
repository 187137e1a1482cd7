"""Run commands in a network namespace that has only loopback, and print how many packets each tried to send.

The kernel does the counting, so it also sees native libraries, child processes and name look-ups.
The argument is JSON: a list of objects with `argv`, and perhaps `stdin`, `env` and `until`.
"""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

SET_INTERFACE_FLAGS, UP = 0x8914, 1
IDLE_SECONDS = 3


def packets():
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    counters = dict(zip(names, values, strict=True))
    if (version_6 := Path("/proc/net/snmp6")).exists():
        counters |= dict(line.split() for line in version_6.read_text().splitlines())
    return sum(
        int(counters.get(version + name, 0))
        for version in ("", "Ip6")
        for name in ("OutRequests", "OutNoRoutes")
    )


def run(argv, stdin="", env=None, until=None):
    """A server is read `until` that text, left idle for a while, and then stopped."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, env=os.environ | (env or {}), text=True, **pipes) as process:
        if until is None:
            return process.communicate(stdin)[0], process.returncode
        print(stdin, file=process.stdin, flush=True)
        said = next((line for line in process.stdout if until in line), "")
        time.sleep(IDLE_SECONDS)
        status = process.poll()
        process.terminate()
        return said, 0 if said and status is None else 1


if __name__ == "__main__":
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    for step in json.loads(sys.argv[1]):
        before = packets()
        output, status = run(**step)
        print(
            json.dumps(
                {"argv": step["argv"], "packets": packets() - before, "status": status, "output": output}
            )
        )
