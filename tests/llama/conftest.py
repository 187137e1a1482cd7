"""llama.cpp's real server. It must be on PATH, and TEST_GGUF must name the file that make_model.py wrote."""

import contextlib
import os
import socket
import subprocess
import time

import httpx
import pytest


class LlamaServer:
    """One port, on which the server can be started and killed again and again."""

    def __init__(self, log):
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self._log = log
        self._process = None

    def start(self, *options, model=None, health=200):
        """Replace any server that runs, and wait until `/health` answers with that status."""
        self.kill()
        command = ["llama-server", "-m", model or os.environ["TEST_GGUF"], "--port", self._port]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*map(str, command), "-t", "1", "-np", "1", "--no-warmup", *options], stdout=log, stderr=log
            )
        self.wait_until(lambda: httpx.get(f"{self.url}/health", verify=False).status_code == health)

    def wait_until(self, condition):
        end = time.monotonic() + 300
        while time.monotonic() < end and self._process.poll() is None:
            with contextlib.suppress(httpx.TransportError):
                if condition():
                    return
            time.sleep(0.1)
        pytest.fail(f"gave up waiting; the server's log ends:\n{self._log.read_text()[-2000:]}")

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    server = LlamaServer(tmp_path_factory.mktemp("llama") / "server.log")
    yield server
    server.kill()
