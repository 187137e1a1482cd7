"""What programs and agents can rely on, described as data.

To freeze a release, run this file with that release's Python and a scratch home, with `tests` on PYTHONPATH:

    python tests/compat/interface.py tests/compat/VERSION

Then cut names.json down to what that release's manual shows. A class that only the suite makes keeps its name there,
with null for its parameters.
"""

import importlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import typer
from support import SCRIPTS, GitRepo, claude_folder, write_claude_log

MODULES = ("agent_hooks", "agent_hooks.plugin", "agent_hooks.judge", "replay_corpus", "evidence")
HOSTS = ("claude-code", "codex", "pi", "opencode", "gemini-cli", "copilot-cli", "cursor")
PROGRAM = "/opt/suite/agent-hooks"
JSON_COMMANDS = (
    "replay-eval --json --hook genome --hook triage",
    "agent-hooks status --json",
    "agent-hooks sessions --json",
    "agent-hooks map --json --prompt invoice",
    "agent-hooks ask invoice_total --json",
    "agent-hooks triage --json overloaded",
)


def names():
    """Each public name, with its parameters if it can be called."""
    found = {}
    for module in map(importlib.import_module, MODULES):
        own = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        for name in filter(_is_public, getattr(module, "__all__", own)):
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(value)
            if inspect.isclass(value):
                inherited = {*dir(tuple), *dir(Exception)}
                for member in filter(
                    _is_public, sorted({*dir(value), *inspect.get_annotations(value)} - inherited)
                ):
                    found[f"{module.__name__}.{name}.{member}"] = _parameters(getattr(value, member, None))
    return found


def flags():
    """Each command's options, by command line."""
    from agent_hooks.cli.app import agent_hooks_app
    from agent_hooks.evaluate.commands.replay import replay_app

    def walk(line, each):
        options = [name for param in each.params for name in (*param.opts, *param.secondary_opts)]
        yield line, sorted(name for name in options if name.startswith("-"))
        for name, inner in getattr(each, "commands", {}).items():
            yield from walk(f"{line} {name}", inner)

    apps = {"agent-hooks": agent_hooks_app(), "replay-eval": replay_app()}
    return dict(pair for program, app in apps.items() for pair in walk(program, typer.main.get_command(app)))


def sample_project(path):
    """A repository with enough sessions for a verdict."""
    repo = GitRepo(path)
    files = {f"shop/part{n}.py": f"def part{n}():\n    return {n}\n" for n in range(40)}
    repo.commit(files | {"shop/invoice.py": "def invoice_total(lines):\n    return sum(lines)\n"})
    for n in range(7):
        edits = [f"shop/part{5 * n + k}.py" for k in range(5)]
        write_claude_log(claude_folder(repo) / f"s{n}.jsonl", repo, prompt=f"Fix part{5 * n}", edits=edits)
    return repo


def outputs(repo):
    """The JSON that each command prints for the sample project."""
    printed = {}
    for line in JSON_COMMANDS:
        program, *args = line.split()
        text = subprocess.run(
            [SCRIPTS / program, *args], cwd=repo.path, capture_output=True, text=True
        ).stdout
        printed[line] = json.JSONDecoder().raw_decode(text)[0]
    return printed


def fields(value, path=""):
    """The path and type of every value in a JSON document, nulls aside."""
    if isinstance(value, dict):
        inner = [
            fields(each, f"{path}.{key}") for key, each in value.items() if key not in ("skipped", "tables")
        ]
    else:
        inner = [fields(each, f"{path}[]") for each in value] if isinstance(value, list) else []
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return set().union(*inner, [] if value is None else [f"{path}: {kind}"])


def installs(folder):
    """The files that `install` writes for each host, for the user and for a team, and its record of each."""
    from agent_hooks.cli.app import agent_hooks_app

    sys.argv[0], written = PROGRAM, {}
    for host in HOSTS:
        for scope in ([], ["--shared"]):
            home = Path(tempfile.mkdtemp(dir=folder))
            os.environ["HOME"] = str(home)
            os.chdir(GitRepo(home / "project").path)
            agent_hooks_app()(["install", host, *scope], standalone_mode=False)
            files = [each for each in sorted(home.rglob("*")) if each.is_file() and not _is_ours(each)]
            written[" ".join([host, *scope])] = {
                each.relative_to(home).as_posix(): {
                    "text": each.read_text(),
                    "record": json.loads(record_file(each).read_text().replace(str(home), "HOME")),
                }
                for each in files
            }
    return written


def record_file(path):
    from hashlib import sha256

    return Path.home() / ".local/state/agent-hooks/installs" / f"{sha256(bytes(path)).hexdigest()[:16]}.json"


def _is_ours(path):
    return not {".git", ".cache", "state"}.isdisjoint(path.parts)


def _is_public(name):
    return not name.startswith("_")


def _parameters(value):
    """As `name`, `name=` with a default, `*name` if it must be given by keyword, and `...` for any number."""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    return [
        "..."
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        else "*" * (each.kind is each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in parameters
    ]


if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch:
        printed = outputs(sample_project(Path(scratch, "project")))
        frozen = {
            "names": names(),
            "flags": flags(),
            "fields": {line: sorted(fields(value)) for line, value in printed.items()},
            "report": json.loads(
                json.dumps(printed[JSON_COMMANDS[0]]).replace(scratch, "").replace(str(Path.home()), "~")
            ),
            "installs": installs(scratch),
        }
    for name, value in frozen.items():
        rows = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in value.items())
        (target / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
