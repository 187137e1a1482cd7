import os

import pytest
from judge_server import JudgeServer

from agent_hooks.base.dirs import config_file


@pytest.fixture
def configure(home):
    def write(text):
        config_file().parent.mkdir(parents=True, exist_ok=True)
        config_file().write_text(text, encoding="utf-8")

    return write


@pytest.fixture
def judge(home):
    """A hosted judge that calls everything an overflow. Choosing it is left to the test."""
    with JudgeServer(choose=lambda state, question: ("context_overflow", 0.9)) as server:
        os.environ.update(server.environment)
        yield server


@pytest.fixture
def triage_on(home):
    os.environ.update(AGENT_HOOKS_TRIAGE_ENABLED="1", AGENT_HOOKS_TRIAGE_FORCE="1")
