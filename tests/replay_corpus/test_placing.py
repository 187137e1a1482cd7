"""Whose a log is, where the root was, and which commit a session started from."""

import json
import shlex
from datetime import timedelta
from hashlib import sha256

import pytest

from replay_corpus import logged_folders, newest_session, read_corpus


@pytest.mark.parametrize(
    ("cwd", "paths", "edited"),
    [
        ("/w/p", ["/w/p/new.py", "/w/p2/README.md", "/tmp/x.py", "../q/a", "/w/p/REDACTED.py"], ["new.py"]),
        ("/w/p/src", ["app.py", "../README.md"], ["README.md", "src/app.py"]),
        ("/w/p/src/deep", ["new.py"], ["src/deep/new.py"]),
        ("/w/p/docs", ["README.md"], ["docs/README.md"]),
        ("/w/p", ["src/app.py", "vendor/x/README.md"], ["src/app.py", "vendor/x/README.md"]),
        ("/w/p", ["/w/p/.claude/worktrees/a/new.py", "/w/p/.git/config"], ["new.py"]),
        ("/w/p", ["/w/p/.worktrees/feat/a/src/app.py"], ["src/app.py"]),
        ("/w/p/.claude/worktrees/a", ["src/app.py", "/w/p/src/lib.py"], ["src/app.py", "src/lib.py"]),
        ("/w/p", ["src/lib.py", "/h/.codex/worktrees/1/p/src/app.py"], ["src/app.py", "src/lib.py"]),
        ("/w", ["p/src/app.py", "p/new.py"], ["new.py", "src/app.py"]),
        ("/w/p", ["plugin/README.md"], ["plugin/README.md"]),
        (
            "D:\\P",
            ["d:\\p\\src\\app.py", "src\\lib.py", "/d/P/a.py", "C:\\x.py"],
            ["a.py", "src/app.py", "src/lib.py"],
        ),
        ("/home/me/p", ["~/p/src/app.py", "~/.claude/plan.md"], ["src/app.py"]),
        ("/private/tmp/p", ["/tmp/p/a.py"], ["a.py"]),
    ],
)
def test_paths_are_from_the_root(cwd, paths, edited, logs, read):
    logs.root = cwd
    assert read([record for path in paths for record in logs.edit(path)]).edited == edited


def test_a_command_starts_in_the_folder_from_before_its_own_cd(logs, read):
    moved = logs.use("Bash", {"command": "cd src && grep -n greet app.py"}, cwd=f"{logs.root}/src")
    stayed = logs.use("Bash", {"command": "grep -n greet app.py"}, cwd=f"{logs.root}/src")
    session = read([logs.line("user", "Fix the greeting."), *moved, *stayed])
    assert [call.searches[0].paths for call in session.calls] == [("src/app.py",), ("src/app.py",)]


def test_a_subagent_s_folder_is_not_the_main_thread_s(logs, read):
    aside = logs.use("Bash", {"command": "ls"}, cwd=f"{logs.root}/lib", isSidechain=True)
    searched = logs.use("Bash", {"command": "grep -n greet src/app.py"})
    session = read([logs.line("user", "Fix the greeting."), *aside, *searched])
    assert session.calls[-1].searches[0].paths == ("src/app.py",)


def test_geminis_root_is_told_from_its_hash(logs, read):
    document = logs.gemini_document() | {"projectHash": sha256(logs.root.encode()).hexdigest()}
    document["messages"][-4]["toolCalls"][0]["args"]["file_path"] = f"{logs.root}/new/folder/a.py"
    assert read(document).edited == ["new/folder/a.py"]


def test_the_shells_scratch_files_are_not_edits(logs, read):
    assert read(logs.use("Bash", {"command": "echo x > out.txt; sed -i s/a/b/ src/app.py"})).edited == [
        "src/app.py"
    ]


def test_bare_repositories_and_plain_folders(logs, project, tmp_path):
    logs.root = "/w/p/src"
    log = logs.write(logs.edit("app.py"))
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    (bare,) = read_corpus(tmp_path / "bare", [log])
    assert (bare.edited, bare.base_commit) == (["src/app.py"], project.git("rev-parse", "HEAD"))
    (project.path / ".git").rename(tmp_path / "gone")
    (plain,) = read_corpus(project.path, [log])
    assert (plain.edited, plain.base_commit) == (["src/app.py"], None)


def test_usual_places_give_this_repositorys_sessions(logs, project, home, tmp_path, monkeypatch):
    project.git("worktree", "add", "-q", str(tmp_path / "tree"))
    project.git("init", "-q", "nested")
    project.git("branch", "topic")
    monkeypatch.setenv("CODEX_HOME", str(home / "codex"))
    logs.folder = home

    def record(id, root, place, build):
        logs.id, logs.root = id, str(root)
        logs.write(build(), f"{place}/{id}.jsonl")

    claude, head = ".claude/projects/x", {"commit_hash": project.git("rev-parse", "HEAD")}
    record("root", project.path, claude, logs.claude_code)
    record("subfolder", project.path / "src", ".pi/agent/sessions/x", logs.pi)
    record("worktree", tmp_path / "tree", "codex/sessions/2026", logs.codex)
    record("gone-by-commit", tmp_path / "gone", "codex/archived_sessions", lambda: logs.codex(git=head))
    record(
        "gone-by-branch", tmp_path / "project-x", claude, lambda: [logs.line("user", "Go", gitBranch="topic")]
    )
    record("gemini", project.path, ".gemini/tmp/p/chats", logs.gemini_lines)
    (home / ".gemini/tmp/p/.project_root").write_text(str(project.path))
    record("not-nested", project.path / "nested", claude, logs.claude_code)
    record("not-sibling", f"{project.path}2", claude, lambda: logs.encode(logs.claude_code()) + b"{cut")

    corpus = read_corpus(project.path)
    ours = ["root", "subfolder", "worktree", "gone-by-commit", "gone-by-branch", "gemini"]
    assert ([summary.id for summary in corpus.summaries], corpus.skipped) == (ours, {})
    assert len(read_corpus(tmp_path / "tree")) == len(ours)
    assert len(read_corpus(project.path, [home / claude])) == 4
    assert len(read_corpus(project.path, [home / claude], only_own=True)) == 2
    assert {project.path / "src", tmp_path / "tree", project.path / "nested"} < set(logged_folders())
    assert logged_folders([home / ".pi"]) == [project.path / "src"]


@pytest.fixture
def history(project, logs):
    """`main` and `topic` each have a commit before the session's start and one after it."""
    commits = {"main": project.commit()}
    project.git("checkout", "-qb", "topic")
    commits["topic"] = project.commit()
    logs.now = project.now + timedelta(minutes=30)
    commits["made"] = project.commit(message="Work\n\nEntire-Checkpoint: ab0123456789")
    project.git("checkout", "-q", "main")
    project.commit()
    return commits


def test_base_commits(history, logs, read, project):
    def base(*records, **fields):
        return read([*records, logs.line("user", "Go", **fields)]).base_commit

    status = {
        "type": "session_context",
        "context": {"gitStatus": f"Recent commits:\n{history['topic'][:7]} Change"},
    }
    committed = logs.use("Bash", {"command": "git commit"}, f"[gone {history['made'][:7]}] Work")
    assert read(logs.codex(git={"commit_hash": history["topic"]})).base_commit == history["topic"]
    assert read(logs.codex(git={"commit_hash": "f" * 40})).base_commit == history["main"]
    assert base(logs.line("attachment", attachment=status)) == history["topic"]
    assert base(gitBranch="topic") == base(*committed) == history["topic"]
    assert base(gitBranch="deleted") == base(gitBranch="--all") == history["main"]
    assert base(cwd=str(project.path)) == history["topic"], "the reflog knows what was checked out"
    assert base(timestamp="2020-01-01T00:00:00Z") is base(timestamp=None) is None


def store_on_entires_branch(project, files):
    project.git("checkout", "-q", "--orphan", "entire/checkpoints/v1")
    project.git("rm", "-qrf", ".")
    project.now -= timedelta(hours=2, minutes=45)
    project.commit(files)
    project.git("checkout", "-q", "main")


def test_entires_branch(history, logs, project, tmp_path):
    whole = logs.encode(logs.claude_code()).splitlines(keepends=True)
    metadata = json.dumps({"session_id": "2026-01-01-s1", "agent": "wrong"})
    files = {
        "ab/0123456789/0/full.jsonl": b"".join(whole[:3]),
        "ab/0123456789/0/metadata.json": metadata,
        "cd/0123456789/0/full.jsonl": b"".join(whole[:4]).rstrip(),
        "cd/0123456789/0/full.jsonl.001": b"".join(whole[4:]),
        "cd/0123456789/0/metadata.json": metadata,
    }
    logs.id = "s2"
    files["ef/0123456789/full.jsonl"] = logs.encode(logs.opencode()) + b" " * 50_000
    store_on_entires_branch(project, files)
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    project.git(
        "clone", "-q", "--bare", "--filter=blob:limit=40k", project.path.as_uri(), str(tmp_path / "partial")
    )

    for folder in (project.path, tmp_path / "clone"):
        one, two = corpus = read_corpus(folder)
        assert (one.edited, one.base_commit, two.base_commit) == (
            ["src/app.py"],
            history["topic"],
            history["main"],
        )
        assert one.log.endswith("entire/checkpoints/v1:cd/0123456789/0/full.jsonl")
        assert corpus.skipped == {"duplicate": 1}
    for _ in range(2):  # the second time shows that nothing was fetched
        partial = read_corpus(tmp_path / "partial")
        assert (len(partial), partial.skipped["log not in this clone"]) == (1, 1)
    logs.id = "s3"
    (named,) = read_corpus(
        project.path, [logs.write([logs.line("user", "Go", gitBranch="entire/checkpoints/v1")])]
    )
    assert named.base_commit == history["main"]


def store_in_ref(project, id, files):
    def tree(lines):
        return project.git("mktree", stdin="".join(lines).encode())

    blobs = {
        name: project.git("hash-object", "-w", "--stdin", stdin=text.encode()) for name, text in files.items()
    }
    inner = tree(f"100644 blob {blob}\t{name}\n" for name, blob in blobs.items())
    commit = project.git("commit-tree", "-m", "Checkpoint", tree([f"040000 tree {inner}\t0\n"]))
    project.git("update-ref", f"refs/entire/checkpoints/{id[-2:]}/{id}", commit)


def test_entires_refs_and_the_command_that_fetches_them(logs, project, tmp_path):
    first = project.git("rev-parse", "HEAD")
    logs.id = "REDACTED"
    for name in "AB":
        id = f"01K44Z8Q3M7T2V9X5B6C0D1EF{name}"
        log, metadata = json.dumps(logs.opencode()), json.dumps({"session_id": f"ses_{name}"})
        store_in_ref(project, id, {"full.jsonl": log, "metadata.json": metadata})
    project.now = logs.now
    project.commit(message=f"Work\n\nEntire-Checkpoint: {id}")
    corpus = read_corpus(project.path)
    assert [(each.id, each.base_commit) for each in corpus] == [("ses_A", first), ("ses_B", first)]
    assert not corpus.skipped

    clone = tmp_path / "clone"
    project.git("clone", "-q", ".", str(clone))
    (note,) = read_corpus(clone).problems
    project.git("-C", str(clone), *shlex.split(note.partition("Run: git ")[2]))
    assert list(read_corpus(clone)) == list(corpus)


def test_a_session_that_began_in_a_sibling_repository(logs, read):
    logs.root = "/w/sibling"
    paths = ["README.md", "cmd/serve.go", "/w/ours/src/deep/core.py", "/w/ours/new.py"]
    assert read([record for path in paths for record in logs.edit(path)]).edited == [
        "new.py",
        "src/deep/core.py",
    ]


def test_another_repositorys_logs_in_a_pooled_folder_are_skipped(logs, project):
    def record(id, root, paths):
        logs.id, logs.root = id, root
        return logs.write(
            [logs.line("user", "Go"), *(r for path in paths for r in logs.edit(path))], f"{id}.jsonl"
        )

    moved = [f"old/{name}.py" for name in "abc"]
    project.commit(dict.fromkeys(moved, "x"))
    project.git("mv", "old", "new")
    project.now = logs.now + timedelta(days=1)
    project.commit()
    theirs = record("theirs", "/w/shop", ["README.md", "cart/a.go", "cart/b.go", "pay/c.go"])
    record("theirs-brief", "/w/shop", ["README.md"])
    record("ours", "/home/a/app", ["src/app.py", "src/deep/core.py"])
    record("ours-before-a-move", "/home/b/copy", moved)
    record("ours-new-files", "/home/c/project", ["x/a.py", "x/b.py", "x/c.py"])
    record("unclear", "/w/other", ["README.md"])
    corpus = read_corpus(project.path, [logs.folder])
    assert [each.id for each in corpus] == ["ours", "ours-before-a-move", "ours-new-files", "unclear"]
    assert corpus.skipped == {"another repository's log": 2} and "/w/shop" in corpus.problems[0]
    assert len(read_corpus(project.path, [theirs])) == 1


@pytest.mark.parametrize("personal", [True, False])
def test_pis_session_folder_setting(personal, logs, project, home):
    logs.root, logs.folder = str(project.path), home if personal else project.path
    logs.write(logs.pi(), "kept/one.jsonl")
    setting = {"sessionDir": "~/kept" if personal else "kept"}
    logs.write(setting, ".pi/agent/settings.json" if personal else ".pi/settings.json")
    assert len(read_corpus(project.path)) == 1


def test_when_a_hosts_newest_session_began(logs, project, home, tmp_path):
    logs.folder, starts = home / ".codex/sessions", {}
    for logs.id, root in [
        ("resumed", project.path),
        ("new", project.path),
        ("other", tmp_path),
        ("child", project.path),
    ]:
        logs.root, starts[logs.id] = str(root), logs.now + timedelta(seconds=1)
        logs.write(logs.codex(parent_thread_id="resumed" if logs.id == "child" else None), f"{logs.id}.jsonl")
    (logs.folder / "resumed.jsonl").touch()
    assert (newest_session("codex", project.path), newest_session("codex")) == (
        starts["new"],
        starts["other"],
    )
    assert newest_session("pi") is None
