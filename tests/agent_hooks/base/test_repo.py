from support import GitRepo

from agent_hooks.base.repo import find_repo


def test_the_working_directory_means_the_whole_repository_and_a_named_subfolder_itself(project, monkeypatch):
    monkeypatch.chdir(project.path / "src")
    assert (find_repo().root, find_repo().folder) == (project.path, "")
    assert (find_repo(".").root, find_repo(".").folder) == (project.path, "src")


def test_worktrees_and_links_lead_to_one_repository(project, tmp_path):
    project.git("worktree", "add", tmp_path / "tree")
    (tmp_path / "link").symlink_to(project.path)
    assert find_repo(tmp_path / "tree").root == tmp_path / "tree"
    assert find_repo(tmp_path / "tree").key == find_repo(tmp_path / "link").key == find_repo().key


def test_a_submodule_is_a_repository_of_its_own(project, tmp_path):
    library = GitRepo(tmp_path / "library")
    library.commit({"a": ""})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    assert find_repo("lib").root == project.path / "lib"
    assert find_repo("lib").key != find_repo().key


def test_bare_repositories_and_plain_folders(project, tmp_path):
    project.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    project.git("clone", "-q", "--bare", ".", tmp_path / "hidden/.git")
    assert find_repo(tmp_path / "bare.git").bare
    assert find_repo(tmp_path / "hidden").bare
    assert not find_repo().bare
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain/.git").write_text("gitdir: /gone\n")
    assert find_repo(tmp_path / "plain").git_dir is None
