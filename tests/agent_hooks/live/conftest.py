import os

import pytest

import agent_hooks


@pytest.fixture
def hooks(home):
    os.environ.update(AGENT_HOOKS_TRIAGE_ENABLED="1", AGENT_HOOKS_TRIAGE_FORCE="1")
    return agent_hooks.load()
