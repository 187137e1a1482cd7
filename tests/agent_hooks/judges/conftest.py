import os

import pytest
from judge_server import JudgeServer

from agent_hooks.gate.settings import FRAME_TABLES
from agent_hooks.judges import Judges


@pytest.fixture
def server(home):
    with JudgeServer(yes=lambda state, question: 0.8) as server:
        os.environ.update(server.environment)
        yield server


@pytest.fixture
def judges():
    """Makes the judges of a new run. Keywords other than those of `Judges` are settings of both judges."""

    def make(dry_run=False, in_trial=False, max_cost=None, **settings):
        def table(name):
            return {setting.name: setting.default for setting in FRAME_TABLES[name]} | settings

        return Judges(table, in_trial=in_trial, dry_run=dry_run, max_cost=max_cost)

    return make
