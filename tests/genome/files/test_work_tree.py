"""The stored listing of a work tree is always what git itself would list."""

import os
import random
import shutil
import time

import pytest

from genome.files import listing, work_tree
from genome.files.listing import Disk
from genome.files.work_tree import list_work_tree
from replay_corpus.base import git
from replay_corpus.base.deadline import NEVER
from replay_corpus.base.store import Store

FOLDERS = ("", "a/", "a/b/", "a/b/c/", "out/", "out/in/", "d[e]/")
NAMES = ("x.py", "y.log", "b", ":z")
RULES = ("", "*.log", "out/", "*", "b", "!*.log")


def wait_until_stamps_are_trusted():
    time.sleep(1.5 * listing._FINE_CLOCK_NS / 1e9)


def change_something(repo, chance):
    folder = repo.path / chance.choice(FOLDERS)
    path = folder / chance.choice(NAMES)
    for each in reversed((folder, *folder.parents)):
        if each.is_file() or each.is_symlink():
            each.unlink()
    folder.mkdir(parents=True, exist_ok=True)
    match chance.choice(["write"] * 4 + ["remove", "link", "nothing", "ignore", "exclude", "add", "commit"]):
        case "write" | "remove" | "link" as action:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
            if action == "write":
                path.write_text(str(chance.random()))
            elif action == "link":
                path.symlink_to(repo.path / "out")
        case "ignore":
            (folder / ".gitignore").write_text(chance.choice(RULES))
        case "exclude":
            (repo.path / ".git/info/exclude").write_text(chance.choice(RULES))
        case "add":
            repo.git("add", "-Af")
        case "commit":
            repo.commit()


@pytest.mark.skipif(os.name != "posix", reason="elsewhere git walks the whole tree each time")
@pytest.mark.parametrize(("folder", "seed"), [("", 1), ("", 2), ("a", 3)])
def test_after_any_change_the_listing_is_that_of_git(repo, tmp_path, folder, seed):
    repo.commit({"a/b/c/x.py": "", "out/x.py": "", "x.py": ""})
    (repo.path / ".git/info").mkdir(exist_ok=True)
    chance, store = random.Random(seed), Store(tmp_path / "store.sqlite")
    for _ in range(40):
        change_something(repo, chance)
        wait_until_stamps_are_trusted()
        found = list_work_tree(Disk(repo.path), folder, repo.git("rev-parse", "HEAD"), store, NEVER)
        listed = repo.git("ls-files", "-zco", "--exclude-standard", folder or ".")
        assert set(found.paths) == set(listed.split("\0")[:-1])
        staged = repo.git("diff", "--cached", "--no-renames", "--name-only", "-z")
        assert set(found.changes) == set(staged.split("\0")[:-1])


@pytest.mark.skipif(os.name != "posix", reason="elsewhere git walks the whole tree each time")
def test_git_is_not_asked_again_about_an_unchanged_work_tree(repo, tmp_path, monkeypatch):
    head = repo.commit({"a/x.py": ""})
    repo.git("worktree", "add", "-q", tmp_path / "other")
    wait_until_stamps_are_trusted()

    def list_both():
        store = Store(tmp_path / "store.sqlite")
        return [
            list_work_tree(Disk(root), "", head, store, NEVER) for root in (repo.path, tmp_path / "other")
        ]

    first = list_both()
    monkeypatch.delattr(git, "run")
    assert list_both() == first


def test_many_untracked_entries_are_found_by_a_walk(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(work_tree, "_MAX_ASKED_PATHS", 1)
    head = repo.commit({"a/x.py": "", ".gitignore": "*.log"})
    repo.write({"a/y.py": "", "a/z.log": "", "b/c.py": ""})
    found = list_work_tree(Disk(repo.path), "", head, Store(tmp_path / "store.sqlite"), NEVER)
    assert set(found.paths) == {".gitignore", "a/x.py", "a/y.py", "b/c.py"}


@pytest.mark.parametrize("replaced", [False, True], ids=["in place", "by a rename"])
def test_an_edit_that_keeps_the_size_and_mtime_is_seen(repo, index_of, replaced):
    repo.commit({"tax.py": "rate = 19\n"})
    path = repo.path / "tax.py"
    os.utime(path, ns=(10**18 + 1, 10**18 + 1))
    wait_until_stamps_are_trusted()
    running = index_of(repo.path)
    running.snapshot()
    edited = path.with_suffix(".new") if replaced else path
    edited.write_bytes(b"rate = 21\n")
    os.utime(edited, ns=(10**18 + 1, 10**18 + 1))
    edited.replace(path)
    wait_until_stamps_are_trusted()
    for index in (index_of(repo.path), running):
        snapshot = index.snapshot()
        assert snapshot.files["tax.py"].blob == repo.git("hash-object", "tax.py")
        assert dict(snapshot.read(["tax.py"])) == {"tax.py": b"rate = 21\n"}


@pytest.mark.parametrize("at", [None, "HEAD"])
@pytest.mark.parametrize(
    "variable",
    [
        "GIT_LITERAL_PATHSPECS=1",
        "GIT_GLOB_PATHSPECS=1",
        "GIT_ICASE_PATHSPECS=1",
        "GIT_DIR=/nowhere",
        "GIT_INDEX_FILE=/nowhere",
        "GIT_SHALLOW_FILE={grafts}",
        "GIT_GRAFT_FILE={grafts}",
        "GIT_TRACE=/dev/stdout",
    ],
)
def test_an_inherited_variable_of_git_changes_nothing(repo, tmp_path, map_of, monkeypatch, variable, at):
    repo.commit({"src/a.py": "a = 1\n", "SRC.py": "b = 1\n"})
    (tmp_path / "grafts").write_text(repo.commit({"src/c.py": "c = 1\n"}) + "\n")
    monkeypatch.setenv(*variable.format(grafts=tmp_path / "grafts").split("="))
    made = map_of(repo.path / "src", at=at)
    assert sorted(made.shown) == ["src/a.py", "src/c.py"]
    assert [commit.paths for commit in made.ranking.inputs.history.commits] == [("src/c.py",), ()]
