"""The map inside an agent, and its trial."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from filelock import FileLock
from odd_repos import CORE, USER, monorepo, no_commits, plain_folder, project, shallow, submodule
from support import command

from agent_hooks import InputError
from agent_hooks.base.faults import read_faults
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.plugin import Runtime
from genome import background
from genome import live as live_module
from genome._plugin import hooks
from genome.index import shortlist
from replay_corpus.base.deadline import NEVER, Deadline

(HOOK,) = hooks()


def live(path, seconds):
    return Runtime(Gate(find_repo(path), {}), deadline=Deadline(seconds))


@pytest.fixture
def started(monkeypatch):
    """The background processes."""
    processes = []
    start = background.start_python

    def spy(*args, **options):
        processes.append(start(*args, **options))
        return processes[-1]

    monkeypatch.setattr(background, "start_python", spy)
    yield processes
    for process in processes:
        process.wait()


@pytest.fixture(autouse=True)
def ample_overtime(monkeypatch):
    monkeypatch.setattr(live_module, "_LEAST_SECONDS", 600)


def test_a_late_hook_still_ranks_by_history_and_size(repo, started, files_read):
    repo.commit({"a.py": "", "b.py": "", "large.py": "x = 1\n" * 999, "z.py": "", "gone.py": ""})
    repo.commit({"z.py": "x = 2\n"})
    repo.write({"gone.py": None, "new.py": ""})
    text = HOOK.context(live(repo.path, 0), "")
    assert re.findall(r"\w+\.py", text) == ["new.py", "z.py", "large.py", "a.py", "b.py"]
    assert not files_read


@pytest.mark.parametrize("build", [plain_folder, no_commits, submodule, shallow, monorepo])
def test_a_late_hook_lists_any_kind_of_repository(build, tmp_path, started):
    assert "core.py" in HOOK.context(live(build(tmp_path).path, 0), "ledger")


def test_a_late_hook_has_the_symbols_that_are_cached(tmp_path, started):
    repo = project(tmp_path)
    HOOK.context(live(repo.path, 60), "ledger")
    assert "core.py: Ledger" in HOOK.context(live(repo.path, 0), "ledger")


def test_overtime_ends_too(tmp_path, started, monkeypatch):
    monkeypatch.setattr(live_module, "_LEAST_SECONDS", 0)
    assert HOOK.context(live(plain_folder(tmp_path).path, 0), "") == ""
    assert "got no map" in read_faults()[-1]["cause"]


def test_out_of_time_it_finishes_in_the_background(tmp_path, started, files_read):
    repo = project(tmp_path)
    assert "not every file" in HOOK.context(live(repo.path, 0), "ledger")
    (process,) = started
    assert process.wait() == 0
    files_read.clear()
    HOOK.warm(Runtime.open(repo.path))
    assert not files_read
    assert "core.py: Ledger" in HOOK.context(live(repo.path, 60), "ledger")
    assert "not every file" not in HOOK.context(live(repo.path, 60), "ledger")
    assert len(started) == 1


def test_one_background_process_at_a_time(tmp_path, started):
    runtime = live(project(tmp_path).path, 0)
    lock = runtime.cache_dir / f"genome/{runtime.repo.key}-genome.live.warm.lock"
    with FileLock(lock):
        HOOK.context(runtime, "")
        HOOK.context(runtime, "")
        assert [process.wait() for process in started] == [0]
    assert "not every file" in HOOK.context(runtime, ""), "it left the work to the holder of the lock"
    os.utime(lock.with_suffix(".starting"), (0, 0))
    HOOK.context(runtime, "")
    assert len(started) == 2


def test_while_another_process_builds_a_hook_reads_no_file_and_answers(repo, started, files_read, index_of):
    repo.commit({f"part{number}.py": f"class Part{number}: pass\n" for number in range(60)})
    with index_of(repo.path).building(NEVER):
        text = HOOK.context(live(repo.path, 3), "see part7.py")
    assert text.splitlines()[1] == "part7.py"
    assert not files_read


def test_the_background_process_holds_none_of_the_hooks_pipes(tmp_path):
    """The job waits for a file that is only written once the hook's pipes have closed."""
    (tmp_path / "job.py").write_text(
        "import time\ndef wait(runtime):\n    for _ in range(600):\n"
        "        if (runtime.repo.root / 'closed').exists():\n            return (runtime.repo.root / 'seen').touch()\n"
        "        time.sleep(0.05)\n"
    )
    hook = (
        "import genome.background as b, agent_hooks.plugin as p; b.run_detached('job:wait', p.Runtime.open())"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", hook], cwd=tmp_path, env=environment, capture_output=True, check=True
    )
    (tmp_path / "closed").touch()
    assert any(time.sleep(0.05) or (tmp_path / "seen").exists() for _ in range(600))


def test_a_repository_too_large_for_the_deadline_keeps_its_core_and_what_matters(repo, monkeypatch, started):
    repo.commit(
        {"zz/core.py": CORE, "zz/shop.py": USER} | {f"page{number}.md": "text" for number in range(99)}
    )
    repo.commit({"page77.md": "edited"})
    HOOK.warm(Runtime.open(repo.path))
    monkeypatch.setattr(shortlist, "FILES_PER_SECOND", 0.2)
    text = HOOK.context(live(repo.path, 60), "see page58.md")
    assert all(entry in text for entry in ("core.py", "page58.md", "page77.md", "not every file"))
    assert text.count(".md") < 12


def test_claude_code_gets_the_map_within_its_cap_however_long_the_paths(repo):
    repo.commit(
        {f"src/main/java/org/example/{'módulo' * 9}{number}/A.java": "class A {}" for number in range(300)}
    )
    command("agent-hooks", "enable", "genome", "--force", cwd=repo.path)
    event = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "1",
        "cwd": str(repo.path),
        "prompt": "Explain",
    }
    patient = {"AGENT_HOOKS_LIMITS_DEADLINE": "25", "AGENT_HOOKS_GENOME_MAX_CHARS": "9500"}
    reply = command("agent-hooks", "hook", "claude-code", stdin=json.dumps(event), env=patient)
    text = json.loads(reply.stdout)["hookSpecificOutput"]["additionalContext"]
    assert 9000 < len(text.encode()) <= 9500
    assert (
        text + "\n"
        == command("agent-hooks", "map", "--brief", "--prompt", "Explain", cwd=repo.path, env=patient).stdout
    )


def test_the_home_folder_is_not_mapped(home, started):
    (home / "notes.md").write_text("private\n")
    assert HOOK.context(live(home, 60), "notes") == ""
    assert not started


def test_the_tool(tmp_path):
    (tool,) = HOOK.tools(Runtime.open(project(tmp_path).path))
    assert tool.name == "repo_map"
    assert "Ledger" in tool.call(prompt="ledger")
    assert "Ledger" in tool.call()
    for arguments in ({"prompt": 1}, {"runtime": "x"}):
        with pytest.raises(InputError):
            tool.call(**arguments)


def test_a_warm_map_imports_no_parser_and_nothing_heavy(tmp_path):
    repo = project(tmp_path)
    code = "import sys, genome.live as live; live.warm(live.Runtime.open()); print(*sys.modules)"
    _, warm = (
        subprocess.run([sys.executable, "-c", code], cwd=repo.path, capture_output=True, text=True)
        for _ in "12"
    )
    assert "genome.map.ranking" in warm.stdout.split()
    assert not {"tree_sitter", "msgspec", "numpy", "rich", "pathspec", "filelock"} & set(warm.stdout.split())
