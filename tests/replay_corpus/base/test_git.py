import os

import pytest

from replay_corpus.base import git


@pytest.mark.parametrize("entry", ["", ".", "{repo}", "{repo}/src/.."])
def test_a_repositorys_own_git_is_never_run(entry, project, monkeypatch):
    head = project.git("rev-parse", "HEAD")
    (project.path / "git").write_text("#!/bin/sh\necho planted\n")
    (project.path / "git").chmod(0o755)
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("PATH", entry.format(repo=project.path) + os.pathsep + os.environ["PATH"])
    assert git.find_commit(project.path / "src", "HEAD") == head
