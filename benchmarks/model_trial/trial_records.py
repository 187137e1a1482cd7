"""What a trial stores. The model never sees this folder: it holds the answers and the arms."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = 1
ARMS = {"alone": (), "map": ("genome",), "lecter": ("evidence",), "both": ("genome", "evidence")}
"""The hooks of each arm."""


class Task(NamedTuple):
    id: str
    clone: str
    session: str
    commit: str
    prompt: str
    edited: list[str]
    """The existing files that the agent edited in answer to the prompt."""


class Run(NamedTuple):
    """One conversation with a model."""

    id: str
    arm: str
    repeat: int
    """1 for the arm's first pass over the tasks, 2 for its second."""
    openings: dict[str, str]
    """For each task's id, in order, the text that the model is given."""


class Records:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def save_tasks(self, tasks: list[Task], workspace: Path) -> None:
        self._write("tasks.json", workspace=str(workspace), tasks=[task._asdict() for task in tasks])

    def tasks(self) -> dict[str, Task]:
        return {task["id"]: Task(**task) for task in self._read("tasks.json")["tasks"]}

    def workspace(self) -> Path:
        """The folder that the model may know of: the checkouts and the runs' commands."""
        return Path(self._read("tasks.json")["workspace"])

    def checkout(self, task: str) -> Path:
        return self.workspace() / task / "project"

    def save_run(self, run: Run) -> None:
        self._write(f"runs/{run.id}.json", run=run._asdict())

    def run(self, id: str) -> Run:
        return Run(**self._read(f"runs/{id}.json")["run"])

    def runs(self) -> list[Run]:
        return [self.run(path.stem) for path in sorted(self.folder.glob("runs/*.json"))]

    def add_to_log(self, run: str, task: str, **entry: object) -> None:
        """An entry is a step, with `script` and `output`, or an `answer`."""
        with (self.folder / f"runs/{run}.jsonl").open("a", encoding="utf-8") as log:
            log.write(json.dumps({"task": task, **entry}) + "\n")

    def log(self, run: str) -> list[dict[str, Any]]:
        path = self.folder / f"runs/{run}.jsonl"
        return list(map(json.loads, path.read_bytes().splitlines())) if path.exists() else []

    def use_scratch_home(self) -> None:
        """From now on the hooks see none of the user's settings, and share one cache for the whole trial."""
        kept = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(self.folder / "home")}
        os.environ.clear()
        os.environ.update(kept)

    def _write(self, name: str, **fields: object) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"format": FORMAT, **fields}, indent=1), encoding="utf-8")

    def _read(self, name: str) -> dict[str, Any]:
        return json.loads((self.folder / name).read_bytes())
