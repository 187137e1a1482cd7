"""The runner of the trial with a model, driven here by a script."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import GitRepo, claude_folder, write_claude_log

RUNNER = Path(__file__).parents[2] / "benchmarks/model_trial"
PROMPT = "When an upload fails we give up at once. Please retry the upload three times."
SANDBOX = ["unshare", "--map-root-user", "--mount", "--net", "true"]


def run(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_model_sees_no_future_and_no_arm_and_its_steps_are_scored(tmp_path):
    if not shutil.which("unshare") or subprocess.run(SANDBOX, capture_output=True, check=False).returncode:
        pytest.skip("needs Linux namespaces")
    repo = GitRepo(tmp_path / "clones/shop")
    repo.commit({"upload.py": "def send_upload(file):\n    return post(file)\n", "cart.py": "ITEMS = []\n"})
    write_claude_log(claude_folder(repo) / "task.jsonl", repo, prompt=PROMPT, edits=["upload.py"])
    write_claude_log(claude_folder(repo) / "link.jsonl", repo, prompt=f"{PROMPT} See #12.", edits=["cart.py"])
    fix = repo.commit(
        {"upload.py": "def send_upload(file):\n    return retry(post, file)\n"}, "Retry uploads"
    )
    records = tmp_path / "records"

    chosen = run(sys.executable, RUNNER, "tasks", records, tmp_path / "clones", tmp_path / "work")
    assert len(chosen.splitlines()) == 1
    lines = run(sys.executable, RUNNER, "runs", records, "alone", "both").splitlines()
    alone, both = (Path(line.split()[-1]).parent for line in lines)
    first, second = ((each / "instructions.txt").read_text().replace(each.name, "") for each in (alone, both))
    assert first == second

    assert run(alone / "do", "task") == f"<user>\n{PROMPT}\n</user>\n"
    output = run(
        alone / "do", "step", stdin=f"git show {fix}; rm cart.py; lecter; git status -s; git log --oneline"
    )
    assert "bad object" in output and "Read-only" in output and "lecter: command not found" in output
    assert "Change" in output and "Retry" not in output
    output = run(alone / "do", "step", stdin="seq 100000")
    assert len(output) < 30_000 and "left out" in output and output.split()[-1] == "100000"
    assert "no more tasks" in run(alone / "do", "answer", "cart.py")

    opening = run(both / "do", "task")
    assert "upload.py: send_upload L1-2" in opening and "lecter: " in opening
    assert "return post(file)" in run(both / "do", "step", stdin="lecter --open send_upload")
    run(both / "do", "answer", "./upload.py", "cart.py")

    rows = [
        line.strip("| ").split(" | ") for line in run(sys.executable, RUNNER, "score", records).splitlines()
    ]
    by_arm = {row[0]: row[1:] for row in rows}
    assert [by_arm["alone"][column] for column in (0, 2, 3, 4)] == ["2", "0", "1", "0"]
    assert [by_arm["both"][column] for column in (0, 2, 3, 4)] == ["1", "1", "2", "1"]
    assert by_arm["both, against alone"][0] == "-50 (-50 to -50)"
