import itertools
import json
import os
import shutil
from datetime import timedelta

import pytest
from support import SCRIPTS, claude_folder, command


@pytest.fixture(autouse=True)
def project(repo, home, tmp_path, monkeypatch):
    """The working directory is a repository, and Claude Code is the only agent on the machine."""
    (tools := tmp_path / "bin").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), str(tools)])
    (home / ".claude").mkdir()
    repo.commit({"app.py": "print(1)\n"})
    monkeypatch.chdir(repo.path)


@pytest.fixture
def record(repo):
    """Write Claude Code sessions whose prompt grows evenly to `largest` tokens."""
    numbers = itertools.count()

    def record(count, largest, *, compact_at=None, model="claude-opus-4-7", start=None):
        for number in itertools.islice(numbers, count):
            lines = _session(f"s{number}", range(20_000, largest + 1, 4_000), compact_at, model)
            time = start or repo.now + timedelta(hours=1 + number)
            path = claude_folder(repo) / f"s{number}.jsonl"
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w") as log:
                for index, line in enumerate(lines):
                    stamp = (time + timedelta(seconds=index)).isoformat()
                    common = {"sessionId": f"s{number}", "uuid": f"{number}-{index}", "cwd": str(repo.path)}
                    print(json.dumps(line | common | {"timestamp": stamp}), file=log)

    return record


def _session(name, prompts, compact_at, model):
    yield {"type": "user", "message": {"role": "user", "content": f"Do task {name}"}}
    dropped = cached = 0
    for prompt in prompts:
        if compact_at and prompt - dropped > compact_at:
            details = {"trigger": "auto", "preTokens": prompt - dropped}
            yield {"type": "system", "subtype": "compact_boundary", "compactMetadata": details}
            dropped, cached = prompt - 30_000, 0
        call = f"{name}-{prompt}"
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": prompt - dropped - cached,
            "output_tokens": 200,
        }
        cached = prompt - dropped
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": f"make {call}"}}
        message = {"id": call, "role": "assistant", "model": model, "usage": usage, "content": [use]}
        yield {"type": "assistant", "message": message}
        result = {"type": "tool_result", "tool_use_id": call, "content": "ok"}
        yield {"type": "user", "message": {"role": "user", "content": [result]}}


@pytest.fixture
def score():
    def score():
        printed = command("replay-eval", "--hook", "triage-compaction", "--json").stdout
        return json.loads(printed)["hooks"]["triage-compaction"]

    return score


@pytest.fixture
def set_size(home):
    def set_size(tokens):
        file = home / ".config/agent-hooks/config.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"[triage-compaction]\ntokens = {tokens}\n")

    return set_size
