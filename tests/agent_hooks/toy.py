"""A plugin for these tests, with one hook for each thing that a host can ask. Its input says what it should do."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time

from agent_hooks import InputError
from agent_hooks.plugin import Decision, Hook, Setting, Tool, Trial, hookimpl

MISDEEDS = {
    "raise": lambda: 1 / 0,
    "exit": lambda: sys.exit(2),
    "die": lambda: os._exit(2),
    "segfault": lambda: ctypes.string_at(0),
    "nap": lambda: time.sleep(0.5),
    "sleep": lambda: time.sleep(600),
    "interrupt": lambda: os.kill(os.getppid(), signal.SIGTERM),  # the hook's own process, as a host would
    "spin": lambda: re.match(r"(a+)+b", "a" * 100),  # in C, holding the interpreter's lock
    "print": lambda: (print("noise", flush=True), os.write(1, b"noise\n"), os.write(2, b"noise\n")),
    "spawn": lambda: subprocess.Popen([sys.executable, "-c", "import time; time.sleep(20)"]),
}


def misbehave(text):
    for name in re.findall(r"do:(\w+)", text):
        MISDEEDS[name]()


def note(runtime, line):
    with (runtime.repo.root / "toy.log").open("a") as file:
        file.write(line + "\n")


def context(runtime, prompt):
    misbehave(prompt)
    if prompt.startswith("fill:"):
        return (prompt.removeprefix("fill:") * 50 + "\n") * 150
    return f"context for {prompt!r} in {runtime.repo.root.name}/{runtime.repo.folder}"


def on_event(runtime, event):
    return None if event.prompt.startswith("chore") else f"{event.kind} of {event.session}: {event.prompt}"


def decide(runtime, failure):
    misbehave(failure.message)
    wait = re.search(r"wait (\d+)", failure.message)
    for word, action in (("flaky", "retry"), ("too big", "shrink"), ("hopeless", "end")):
        if word in failure.message:
            return Decision(action=action, decided_by="pattern", retry_after=wait and float(wait[1]))
    return None


def tools(runtime):
    def read(path):
        misbehave(path)
        if not (runtime.repo.root / path).is_file():
            raise InputError(f"{path} is not a file")
        return (runtime.repo.root / path).read_text()

    schema = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    return [Tool(name="read", description="Read a file.", schema=schema, call=read)]


def warm(runtime):
    note(runtime, "warming")
    time.sleep(600)


@hookimpl
def hooks():
    common = {"summary": "A toy.", "trial": Trial(case="", baseline="")}
    return [
        Hook(name="toy-context", context=context, settings=[Setting("size", 1, "A setting.")], **common),
        Hook(name="toy-more", context=context, **common),
        Hook(name="toy-events", on_event=on_event, **common),
        Hook(name="toy-guided", on_event=lambda runtime, event: "Use read.", tools=tools, **common),
        Hook(
            name="toy-decide",
            decide=decide,
            follow_up=lambda runtime, failure, decision, succeeded: note(
                runtime, f"{decision.action} {succeeded}"
            ),
            **common,
        ),
        Hook(
            name="toy-tools",
            tools=tools,
            warm=warm,
            diagnose=lambda runtime: ["no model: pull one"],
            **common,
        ),
    ]
