import subprocess
import sys

import pytest
from support import command, install_plugin

import agent_hooks
from agent_hooks.base.faults import read_faults

pytestmark = pytest.mark.usefixtures("toy_plugin")

HOOK = """
from agent_hooks.plugin import Hook
from agent_hooks.plugin import Trial
from agent_hooks.plugin import hookimpl

@hookimpl
def hooks():
    return [Hook(name={name!r}, summary="", trial=Trial(case="", baseline=""), context=lambda runtime, prompt: 1 / 0)]
"""


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("import missing_dependency", "missing_dependency"),
        (HOOK.format(name="../up"), "lower-case words"),
        (HOOK.format(name="jev"), "is taken"),
        (HOOK.format(name="fine").replace("def hooks", "def hoks"), "hoks"),
    ],
)
def test_a_broken_plugin_is_reported_and_the_rest_still_work(
    project, monkeypatch, tmp_path, source, complaint
):
    install_plugin(monkeypatch, tmp_path, source)
    done = command("agent-hooks", "status")
    assert done.stderr.count(complaint) == 1
    assert "toy: off" in done.stdout


def test_a_hook_that_raises_is_logged_and_adds_nothing(project, monkeypatch, tmp_path, user_config):
    install_plugin(monkeypatch, tmp_path, HOOK.format(name="faulty"))
    user_config.write_text("".join(f"[{name}]\nenabled = true\nforce = true\n" for name in ("faulty", "toy")))
    assert agent_hooks.load().context("a prompt") == "files under src"
    assert [(fault["where"], fault["cause"]) for fault in read_faults()] == [
        ("faulty", "ZeroDivisionError: division by zero")
    ]


@pytest.mark.parametrize("parts", ["", "uses=['toy']"])
def test_a_hook_that_does_nothing_in_an_agent_cannot_be_on(
    project, monkeypatch, tmp_path, user_config, status, parts
):
    install_plugin(
        monkeypatch,
        tmp_path,
        HOOK.format(name="idle").replace("context=lambda runtime, prompt: 1 / 0", parts),
    )
    assert (
        "does nothing inside an agent" in command("agent-hooks", "enable", "idle", "--force", status=1).stderr
    )
    user_config.write_text("[idle]\nenabled = true\nforce = true\n")
    assert not status("idle")["active"]


def test_a_known_catalog_spares_loading_the_plugins_that_are_off(project, user_config, toy_plugin):
    user_config.write_text("[toy]\nenabled = true\nforce = true\n")
    script = "import sys, agent_hooks; agent_hooks.load().context(); print(*sys.modules)"
    for _ in range(2):
        modules = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True
        ).stdout.split()
    assert toy_plugin.stem in modules
    assert not {"genome._plugin", "triage._plugin", "evidence._plugin"} & set(modules)
