"""Commands that connect the suite to agents."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks._base.errors import InputError
from agent_hooks._base.options import RepoOption
from agent_hooks._base.repo import find_repo
from agent_hooks._base.terminal import one_line, printable
from agent_hooks._hosts import NAMES, find_host

if TYPE_CHECKING:
    from agent_hooks._hosts.host import Host
    from agent_hooks._install.edits import Edit
    from agent_hooks._install.install import Change

HostArgument = Annotated[
    str, typer.Argument(metavar="HOST", help=f"{', '.join(NAMES)}.", autocompletion=lambda: list(NAMES))
]
SharedOption = Annotated[
    bool, typer.Option("--shared", help="Use the repository's files, for a team to commit.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]
ClassifierOption = Annotated[
    bool | None,
    typer.Option("--classifier/--no-classifier", help="Switch the error classifier on or off for this run."),
]


def add_commands(app: typer.Typer) -> None:
    for command in (install, uninstall, doctor, run, gateway, hook, mcp):
        app.command()(command)


def install(
    host: HostArgument, shared: SharedOption = False, dry_run: DryRunOption = False, repo: RepoOption = None
) -> None:
    """Make an agent call the suite. Hooks still stay off until they are enabled.

    Example: agent-hooks install claude-code --dry-run
    """
    import shutil

    from agent_hooks._install import install as files
    from agent_hooks._install.program import NAME

    agent = find_host(host)
    changes = files.plan_install(_edits(agent, shared, repo))
    if not dry_run:
        files.install(changes, shared=shared)
    _report(changes, dry_run, f"{host} is already set up; nothing to change.")
    if dry_run:
        return
    for line in agent.advice(shared):
        print(line)
    if shared and not shutil.which(NAME):
        print(f"These files start {NAME} by name: add its folder to your PATH.")
    if agent.route:
        print(f"Failed model calls reach the hooks only if you start it with `{NAME} run {host}`.")
    print(f"Next: `{NAME} status` shows which hooks are on, and `{NAME} doctor` checks the setup.")


def uninstall(
    host: HostArgument, shared: SharedOption = False, dry_run: DryRunOption = False, repo: RepoOption = None
) -> None:
    """Undo `install`, and keep all else in the agent's files.

    Example: agent-hooks uninstall codex
    """
    from agent_hooks._install import install as files

    edits = _edits(find_host(host), shared, repo)
    changes = files.plan_uninstall(edits)
    if not dry_run:
        files.uninstall(changes)
    whom = "this repository" if shared else "you"
    _report(changes, dry_run, f"{host} is not set up for {whom}; nothing to change.")
    for path in {edit.path for edit in edits if not dry_run and edit.is_mentioned()}:
        print(printable(f"{path} still calls the suite, in a command that `install` did not write."))


def doctor(repo: RepoOption = None) -> None:
    """Find what is silently wrong, and name the cure. Exits with 1 if there is a problem.

    Example: agent-hooks doctor
    """
    from agent_hooks._cli.doctor import examine

    findings = list(examine(find_repo(repo)))
    for finding in findings:
        print(f"{finding.level:8} {finding.subject}: {one_line(finding.text)}")
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)


def run(
    host: HostArgument,
    args: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGS...]", help="For the agent.")] = None,
    classifier: ClassifierOption = None,
) -> None:
    """Start an agent behind a gateway that ends with it, so that hooks see its failed model calls.

    Example: agent-hooks run claude-code -- -p "fix the failing test"
    """
    from agent_hooks._serve.gateway.launch import run_agent

    _export_switch(classifier)
    run_agent(find_host(host), args or [], find_repo())


def gateway(
    upstream: Annotated[str, typer.Option("--upstream", metavar="URL", help="The model server's base URL.")],
    port: Annotated[
        int, typer.Option("--port", metavar="N", min=0, max=65535, help="Default: a free one.")
    ] = 0,
    classifier: ClassifierOption = None,
    repo: RepoOption = None,
) -> None:
    """Run the gateway alone, on loopback, and print its URL.

    Example: agent-hooks gateway --upstream https://api.anthropic.com --port 8787
    """
    from agent_hooks._serve.gateway.idle import warn_if_idle
    from agent_hooks._serve.gateway.server import Gateway
    from agent_hooks._serve.gateway.upstream import listen, parse_upstream, shown, url_of

    target, repository = parse_upstream(upstream), find_repo(repo)
    _export_switch(classifier)
    server, listener = Gateway(target, repository), listen(port, target)
    warn_if_idle(repository)
    print(url_of(listener), flush=True)
    print(f"Forwarding to {shown(target)}. Ctrl-C stops it.", file=sys.stderr)
    server.serve(listener)


def hook(host: HostArgument) -> None:
    """What agents call: an event on standard input, a reply on standard output. Always exits with 0.

    \b
    Example: echo '{"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "fix login"}' |
             agent-hooks hook claude-code
    """
    from agent_hooks._serve.hook import serve_hook

    raise typer.Exit(serve_hook(host))


def mcp(repo: RepoOption = None) -> None:
    """Serve the active hooks' read-only tools over MCP, on standard input and output.

    Example: agent-hooks mcp --repo ~/project
    """
    from agent_hooks._serve.mcp import serve_mcp

    serve_mcp(repo)


def _edits(host: "Host", shared: bool, named: Path | None) -> "list[Edit]":
    from agent_hooks._install.program import Program, this_program

    if not shared:
        return host.edits(None, this_program())
    repo = find_repo(named)
    if repo.git_dir is None or repo.bare:
        raise InputError(f"--shared needs a git work tree, and {repo.root} is not in one")
    edits = host.edits(repo.root, Program())
    for edit in edits:  # a cloned repository must not steer a write to the user's other files
        if not Path(os.path.realpath(edit.path)).is_relative_to(repo.root):
            raise InputError(f"{edit.path} leads out of the repository, through a link")
    return edits


def _report(changes: "list[Change]", dry_run: bool, otherwise: str) -> None:
    from agent_hooks._base.secrets import mask_secrets
    from agent_hooks._install.install import diff

    for change in changes:
        verb = "Created" if change.before is None else "Removed" if change.after is None else "Edited"
        print(printable(mask_secrets(diff(change)) if dry_run else f"{verb} {change.path}"))
    if not changes:
        print(otherwise)


def _export_switch(classifier: bool | None) -> None:
    """Put the flag where the gateway and an agent's shims both read it. A variable that says off wins."""
    from agent_hooks._gate.settings import ENABLED, parsed

    variable = "AGENT_HOOKS_CLASSIFIER"
    if classifier is not None and parsed(ENABLED, os.environ.get(variable, "")) is not False:
        os.environ[variable] = str(int(classifier))
