"""examples/agent_loop.py with triage, through the real errors of llama.cpp's server."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from agent_hooks.base.dirs import state_dir
from triage import journal

pytestmark = pytest.mark.llama

EXAMPLE = Path(__file__).parents[2] / "examples" / "agent_loop.py"
PROMPT = "Where is an invoice loaded?"
SHORT_REPLIES = ("-c", "256", "-n", "4")


@contextlib.contextmanager
def agent_loop(llama, repo, *hooks, prompt=PROMPT):
    """Runs the example while the block does, and then checks that it gets to an answer."""
    repo.commit({f"shop/invoice_{n}.py": f"def load_invoice_{n}(key):\n    return key\n" for n in range(40)})
    env = {f"AGENT_HOOKS_{hook}_{key}": "1" for hook in hooks for key in ("ENABLED", "FORCE")}
    env |= {
        "OPENAI_BASE_URL": f"{llama.url}/v1",
        "OPENAI_API_KEY": "dummy",
        "AGENT_HOOKS_LIMITS_DEADLINE": "25",
    }
    with subprocess.Popen(
        [sys.executable, EXAMPLE, "smollm2", prompt],
        cwd=repo.path,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield
            answer, errors = process.communicate(timeout=300)
        finally:
            process.kill()
    assert (process.returncode, errors) == (0, "")
    assert answer.strip()


def decisions():
    return [(each.failure.status, each.action) for each in journal.entries(state_dir())]


def test_an_overflow_is_shrunk(llama, repo):
    llama.start(*SHORT_REPLIES)
    fits_without_the_map = PROMPT + " Please." * 80
    with agent_loop(llama, repo, "TRIAGE", "GENOME", prompt=fits_without_the_map):
        pass
    assert set(decisions()) == {(400, "shrink")}


def test_a_model_that_is_still_loading_is_waited_for(llama, repo, tmp_path):
    os.mkfifo(never_loads := tmp_path / "model.gguf")
    llama.start(model=never_loads, health=503)
    with agent_loop(llama, repo, "TRIAGE"):
        llama.wait_until(decisions)
        llama.start(*SHORT_REPLIES)
    assert decisions()[0] == (503, "retry")


def test_a_server_that_is_killed_in_mid_reply_is_asked_again(llama, repo):
    def is_replying():
        (slot,) = httpx.get(f"{llama.url}/slots", verify=False).json()
        return slot["is_processing"] and slot["next_token"][0]["n_decoded"]

    llama.start("-c", "4096", "--ignore-eos")
    with agent_loop(llama, repo, "TRIAGE"):
        llama.wait_until(is_replying)
        llama.start(*SHORT_REPLIES)
    assert decisions()[0] == (None, "retry")
