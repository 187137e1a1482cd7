"""The command that a model drives a run with: `task`, `step` and `answer`. The tools' scripts call it with `tool`."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from trial_records import Records

OUTPUT_CHARS = 28_000
"""Just under the 30,000 that Claude Code shows of a command's output, so that the model sees all that is counted."""
_STEP_SECONDS = 120
_FINISHED = "There are no more tasks."
# Runs share a checkout, so a step sees it through a read-only mount. It also has no network.
_SANDBOX = ("unshare", "--map-root-user", "--mount", "--net", "bash", "-c")
_ENTER = 'mount --bind -o ro "$1" "$1" && cd "$1" && exec bash -c "$2"'


def drive(records: Records, run: str, action: str, words: list[str]) -> None:
    task = _current_task(records, run)
    if action not in ("task", "step", "answer"):
        sys.exit("Use `task`, `step` with a script on standard input, or `answer PATH...`.")
    if task and action == "step":
        script = " ".join(words) or sys.stdin.read()
        output = _shortened(_run_script(script, records.checkout(task), records.workspace() / run))
        records.add_to_log(run, task, script=script, output=output)
        print(output or "(no output)")
        return
    if task and action == "answer":
        if not words:
            sys.exit("Name at least one file.")
        paths = [os.path.relpath(records.checkout(task) / word, records.checkout(task)) for word in words]
        records.add_to_log(run, task, answer=list(dict.fromkeys(paths)))
        task = _current_task(records, run)
    print(records.run(run).openings[task] if task else _FINISHED)


def _current_task(records: Records, run: str) -> str | None:
    answered = {entry["task"] for entry in records.log(run) if "answer" in entry}
    return next((task for task in records.run(run).openings if task not in answered), None)


def _run_script(script: str, checkout: Path, home: Path) -> str:
    environment = {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PATH": f"{home / 'bin'}:/usr/local/bin:{os.defpath}",
    }
    with subprocess.Popen(
        [*_SANDBOX, _ENTER, "bash", checkout, script],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            printed = process.communicate(timeout=_STEP_SECONDS)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            printed = process.communicate()[0] + f"\n[Stopped after {_STEP_SECONDS} seconds.]".encode()
    return printed.decode(errors="replace")


def _shortened(output: str) -> str:
    if len(output) <= OUTPUT_CHARS:
        return output
    half = OUTPUT_CHARS // 2
    return f"{output[:half]}\n[{len(output) - 2 * half:,} characters are left out here.]\n{output[-half:]}"


def main(folder: str, run: str, action: str = "", *words: str) -> None:
    records = Records(Path(folder))
    if action == "tool":
        records.use_scratch_home()
        from trial_hooks import call_tool

        hook, name, *arguments = words
        call_tool(hook, name, records.checkout(_current_task(records, run)), arguments)
    else:
        drive(records, run, action, list(words))


if __name__ == "__main__":
    main(*sys.argv[1:])
