"""The manual and the help agree with the code."""

import re
from pathlib import Path

import pytest
import typer
from support import command

import agent_hooks
from agent_hooks.cli.app import agent_hooks_app
from agent_hooks.gate.catalog import load_catalog
from agent_hooks.gate.settings import FRAME_TABLES

pytestmark = pytest.mark.usefixtures("toy_plugin")

CHECKOUT = Path(__file__).parents[3]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def leaves(group, *words):
    for name, each in group.commands.items():
        yield from (
            leaves(each, *words, name) if hasattr(each, "commands") else [(" ".join((*words, name)), each)]
        )


def test_every_command_has_an_example_of_itself_in_its_help():
    commands = dict(leaves(typer.main.get_command(agent_hooks_app())))
    assert {"map", "trace replay", "cache clear"} <= set(commands)
    assert [
        name for name, each in commands.items() if f"agent-hooks {name}" not in f"{each.help}{each.epilog}"
    ] == []


@pytest.mark.parametrize("program", ["agent-hooks", "replay-eval"])
def test_version_and_completion(program):
    assert command(program, "--version").stdout == f"agent-hook-suite {agent_hooks.__version__}\n"
    variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
    env = {variable: "complete_bash", "COMP_WORDS": f"{program} --vers", "COMP_CWORD": "1"}
    assert command(program, env=env).stdout.split() == ["--version"]


def test_every_built_in_setting_is_in_the_manual():
    manual = (CHECKOUT / "docs/configuration.md").read_text()
    hooks = [each for each in load_catalog().values() if not each.experiment and each.version != "1.0"]
    tables = FRAME_TABLES | {each.name: each.settings[2:] for each in hooks}
    keys = [f"{table}.{setting.name}" for table, settings in tables.items() for setting in settings]
    assert sorted(re.findall(r"^\| `([\w-]+\.\w+)` \|", manual, re.M)) == sorted(keys)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
