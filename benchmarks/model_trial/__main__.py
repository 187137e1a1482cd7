"""Measure what the hooks save a model that investigates real tasks. It needs Linux, for `unshare`.

    python benchmarks/model_trial tasks RECORDS CLONES WORKSPACE --count 24
    python benchmarks/model_trial runs RECORDS alone alone map lecter both
    python benchmarks/model_trial score RECORDS

`tasks` chooses tasks from a folder of clones that carry Entire's logs branch, and checks them out in WORKSPACE.
`runs` prints a file of instructions for each conversation. Give each file's text to a fresh model that has a shell.
The model sees WORKSPACE's path, so give that a name which says nothing.
RECORDS holds the answers, the arms and the logs.
"""

import argparse
import secrets
import shlex
import sys
from pathlib import Path

from trial_driver import OUTPUT_CHARS
from trial_hooks import describe, hook_output
from trial_records import ARMS, Records, Run, Task
from trial_scores import report
from trial_tasks import check_out, choose_tasks

from agent_hooks.base.dirs import cache_dir
from agent_hooks.plugin import Tool

HERE = Path(__file__).resolve().parent


def make_tasks(records: Records, clones: Path, workspace: Path, count: int) -> None:
    if records.folder.exists() or workspace.exists():
        sys.exit("RECORDS and WORKSPACE must be new folders.")
    folders = [each / "repo" if (each / "repo").is_dir() else each for each in sorted(clones.iterdir())]
    tasks = choose_tasks([each.resolve() for each in folders if each.is_dir()], count, cache_dir() / "corpus")
    records.save_tasks(tasks, workspace.resolve())
    for task in tasks:
        check_out(task, records.checkout(task.id))
        print(task.id, task.clone, ascii(task.prompt[:80]))


def make_runs(records: Records, arms: list[str], tasks_per_run: int, embedding_model: Path | None) -> None:
    """Every arm gets the same tasks in the same groups. An arm that has been run before is run again."""
    records.use_scratch_home()
    if embedding_model and not (link := cache_dir() / "models" / embedding_model.name).exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(embedding_model.resolve())
    tasks = list(records.tasks().values())
    outputs = {
        (hook, task.id): hook_output(hook, records.checkout(task.id), task.prompt)
        for hook in dict.fromkeys(hook for arm in arms for hook in ARMS[arm])
        for task in tasks
    }
    for arm in arms:
        repeat = 1 + max((run.repeat for run in records.runs() if run.arm == arm), default=0)
        for start in range(0, len(tasks), tasks_per_run):
            group = tasks[start : start + tasks_per_run]
            openings = {
                task.id: _opening(task, [outputs[hook, task.id] for hook in ARMS[arm]]) for task in group
            }
            run = Run(secrets.token_hex(3), arm, repeat, openings)
            records.save_run(run)
            tools = {tool.name: hook for hook in ARMS[arm] for tool in outputs[hook, group[0].id][1]}
            print(arm, repeat, _write_commands(records, run, tools))


def _opening(task: Task, outputs: list[tuple[str, list[Tool]]]) -> str:
    """In an agent's order: the tools, the user's prompt, and the text that hooks add to it."""
    parts = {
        "tools": "\n".join(describe(tool) for _, tools in outputs for tool in tools),
        "user": task.prompt,
        "context": "\n\n".join(text for text, _ in outputs if text),
    }
    return "\n".join(f"<{name}>\n{text}\n</{name}>" for name, text in parts.items() if text)


def _write_commands(records: Records, run: Run, tools: dict[str, str]) -> Path:
    """Write the run's command and one for each tool, given with its hook. Returns the file of instructions."""
    folder = records.workspace() / run.id
    (folder / "bin").mkdir(parents=True)
    scripts = {"do": ()} | {f"bin/{name}": ("tool", hook, name) for name, hook in tools.items()}
    for name, words in scripts.items():
        command = shlex.join(
            [sys.executable, str(HERE / "trial_driver.py"), str(records.folder), run.id, *words]
        )
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n', encoding="utf-8")
        (folder / name).chmod(0o755)
    template = (HERE / "instructions.txt").read_text(encoding="utf-8")
    text = template.format(
        count=len(run.openings), command=shlex.quote(str(folder / "do")), limit=OUTPUT_CHARS
    )
    (folder / "instructions.txt").write_text(text, encoding="utf-8")
    return folder / "instructions.txt"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    tasks, runs, score = map(commands.add_parser, ("tasks", "runs", "score"))
    for command in (tasks, runs, score):
        command.add_argument("records", type=Path)
    tasks.add_argument("clones", type=Path)
    tasks.add_argument("workspace", type=Path)
    tasks.add_argument("--count", type=int, default=24)
    runs.add_argument("arms", nargs="+", choices=ARMS)
    runs.add_argument("--tasks-per-run", type=int, default=8)
    runs.add_argument("--embedding-model", type=Path, help="the folder that `agent-hooks models pull` made")
    options = parser.parse_args()
    records = Records(options.records)
    if options.command == "tasks":
        make_tasks(records, options.clones, options.workspace, options.count)
    elif options.command == "runs":
        make_runs(records, options.arms, options.tasks_per_run, options.embedding_model)
    else:
        print("\n".join(report(records)))


if __name__ == "__main__":
    main()
