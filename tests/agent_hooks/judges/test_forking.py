"""On macOS an HTTP client crashes a forked process, so a hook that may ask such a judge runs in a thread."""

import json
import os

import pytest
from support import command, install_plugin

SAYS_IF_FORKED = """
import os
from agent_hooks.plugin import *

def context(runtime, test_process):
    return "not forked" if os.getppid() == int(test_process) else "forked"

@hookimpl
def hooks():
    trial = Trial(case="", baseline="")
    return [
        Hook(name="main", summary="", settings=[JUDGE], context=context, trial=trial),
        Hook(name="classifier", summary="", settings=[JUDGE], uses=("main",), trial=trial),
    ]
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("hook", ["MAIN", "CLASSIFIER"])
@pytest.mark.parametrize(
    ("judge", "where"), [("local", "forked"), ("chat", "not forked"), ("jev", "not forked")]
)
def test_a_hook_is_not_forked_if_it_or_one_that_acts_through_it_has_an_http_judge(
    project, monkeypatch, tmp_path, hook, judge, where
):
    (site := tmp_path / "forks").mkdir()
    install_plugin(monkeypatch, site, SAYS_IF_FORKED)
    os.environ.update(
        {f"AGENT_HOOKS_{name}_{key}": "1" for name in ("MAIN", "CLASSIFIER") for key in ("ENABLED", "FORCE")}
    )
    os.environ.update({f"AGENT_HOOKS_{hook}_JUDGE": judge, "AGENT_HOOKS_LIMITS_DEADLINE": "25"})
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": str(os.getpid())}
    done = command("agent-hooks", "hook", "claude-code", stdin=json.dumps(event | {"cwd": str(project.path)}))
    assert json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] == where
