import json
from pathlib import Path

import pytest
from support import claude_folder, command, install_plugin, write_claude_log

TOY_PLUGIN = """
import os
from pathlib import Path

from agent_hooks.judge import JudgeError, YesNo
from agent_hooks.plugin import *


def listed(runtime, prompt):
    return f"files under {runtime.settings('toy')['folder']}"


def toy(runtime, session):
    with (Path.home() / "scored").open("a") as log:
        log.write(f"{os.getpid()}\\n")
    if session.prompt == "crash":
        raise KeyError("no such thing")
    for path in session.edited:
        yield Case(
            label=path,
            baseline=path.startswith("docs"),
            hook=path.startswith(runtime.settings("toy")["folder"]),
            apart="plans" if session.prompt_kind == "plan" else "",
        )
    yield Skip("prompts that are no files")


def curve(tally):
    yield Table(title="By size", columns=("ranking", "20", "50"), rows=[("toy", 10.0, 55.55)], curve=True)


def useless(runtime, session):
    for path in session.edited:
        yield Case(label=path, baseline=path.startswith("docs"), hook=path.startswith("docs"))


def bundled(runtime):
    return [Case(label=str(n), baseline=n < 10, hook=True, bundled=True) for n in range(40)]


def judged(runtime, session):
    judge = runtime.judge("judged")
    for path in session.edited:
        try:
            answer = judge and judge.ask(f"{session.id} {path}", {"q": YesNo("Is it source?")})["q"].choice
        except JudgeError:
            answer = None
        yield Case(label=path, baseline=False, hook=answer == "yes")


def trial(**parts):
    return Trial(case="An edited file.", baseline="documents", **parts)


@hookimpl
def hooks():
    settings = [Setting("folder", "src", "."), Setting("size", 5, ".", 1, 9), Setting("url", "", ".", user_only=True)]
    return [
        Hook(
            name="toy",
            summary="A toy.",
            settings=settings,
            context=listed,
            acts="everywhere",
            trial=trial(score_session=toy, previews=True, tables=curve),
        ),
        Hook(name="useless", summary="No use.", context=lambda *_: "noise", trial=trial(score_session=useless)),
        Hook(name="wide", summary=".", user_wide=True, switch="wider", uses=["toy"], trial=trial(score_other=bundled)),
        Hook(name="judged", summary="Asks.", settings=[JUDGE], context=listed, trial=trial(score_session=judged)),
    ]


@hookimpl
def experiments():
    return [Experiment(name="idea", summary="An idea.", trial=trial(score_session=toy))]
"""


@pytest.fixture
def toy_plugin(home, monkeypatch, tmp_path):
    return install_plugin(monkeypatch, tmp_path, TOY_PLUGIN)


@pytest.fixture
def project(repo, monkeypatch):
    """A repository, as the working directory, with one commit of four source files and a document."""
    repo.commit({**{f"src/{name}.py": "x = 1\n" for name in "abcd"}, "docs/guide.md": "Guide\n"})
    monkeypatch.chdir(repo.path)
    return repo


@pytest.fixture
def record(project):
    """Record sessions in Claude Code's usual place. Each edits the four source files and the document."""

    def record(count, *, name="session", repo=project, **details):
        details.setdefault("edits", [*(f"src/{each}.py" for each in "abcd"), "docs/guide.md"])
        return [
            write_claude_log(claude_folder(repo) / f"{name}-{n}.jsonl", repo, **details) for n in range(count)
        ]

    return record


@pytest.fixture
def replay():
    return lambda *args, **options: json.loads(command("replay-eval", "--json", *args, **options).stdout)


@pytest.fixture
def status():
    return lambda hook, **options: json.loads(command("agent-hooks", "status", "--json", **options).stdout)[
        "hooks"
    ][hook]


@pytest.fixture
def user_config(home):
    path = home / ".config/agent-hooks/config.toml"
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def switch(monkeypatch, tmp_path, home):
    """Installs the toy plugin. Call it with the hooks that should be forced on, and the rest go off."""
    install_plugin(monkeypatch, tmp_path, Path(__file__).with_name("toy.py").read_text())

    def switch(*names, more="", deadline=20):
        """The default deadline is the longest allowed, so that busy cores fail no test."""
        config = home / ".config/agent-hooks/config.toml"
        config.parent.mkdir(parents=True, exist_ok=True)
        tables = "".join(f"[{name}]\nenabled = true\nforce = true\n" for name in names)
        config.write_text(f"[limits]\ndeadline = {deadline}\n{tables}{more}")

    return switch


@pytest.fixture
def fire(repo):
    """Send a host's event to the installed command, and return its reply."""

    def fire(name, host="claude-code", **fields):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(repo.path)} | fields
        done = command("agent-hooks", "hook", host, stdin=json.dumps(event))
        assert done.stderr == ""
        return json.loads(done.stdout or "{}")

    return fire
