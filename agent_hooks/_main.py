"""The console scripts. Import nothing up here: `hook` runs on a user's keystroke."""

import gc
import os
import sys


def agent_hooks() -> None:
    _leave_ascii_locale()
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and not sys.argv[2].startswith("-"):
        from agent_hooks.serve.hook import serve_hook

        sys.exit(serve_hook(sys.argv[2]))
    if sys.argv[1:] == ["mcp"]:  # Codex drops tools that are not listed within a second
        from agent_hooks.serve.mcp import serve_mcp

        serve_mcp()
    gc.disable()  # imports make no garbage, and looking for it costs a warm map a twelfth of its time
    import typer

    from agent_hooks.cli.app import agent_hooks_app
    from agent_hooks.cli.runner import run

    def make_app() -> typer.Typer:
        app = agent_hooks_app("".join(sys.argv[1:2]))
        gc.freeze()
        gc.enable()
        return app

    try:
        run(make_app, "agent-hooks")
    finally:
        gc.freeze()  # or Python would look through every object again as it exits


def replay_eval() -> None:
    _leave_ascii_locale()
    from agent_hooks.cli.runner import run
    from agent_hooks.evaluate.commands.replay import replay_app

    run(replay_app, "replay-eval")


def _leave_ascii_locale() -> None:
    """Start again in Python's UTF-8 mode, so that arguments, file names and output can hold accents."""
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
