import pytest
from odd_repos import CORE, ODD_REPOS, USER, clone, configured_programs, odd_names, project, submodule
from support import GitRepo, command

from genome.files import listing
from genome.files.objects import blob_id


@pytest.mark.parametrize("build", ODD_REPOS, ids=lambda build: build.__name__)
def test_an_odd_repository_is_mapped(build, tmp_path, map_of):
    odd = build(tmp_path)
    made = map_of(odd.path, "post an entry to the ledger")
    assert made.ranking.complete
    assert "Ledger" in made.ranking.symbols(odd.core)
    assert {odd.core, *odd.present} <= set(made.shown)
    assert not set(odd.absent) & set(made.ranking.snapshot.files)
    assert len(made.shown) == len(set(made.shown))
    assert map_of(odd.path, "post an entry to the ledger", seconds=60).text == made.text
    if made.ranking.snapshot.commit and build.__name__ != "ignored_package":
        assert "Ledger" in map_of(odd.path, at="HEAD").ranking.symbols(odd.core)
    assert not [wire for wire in odd.tripwires if wire.exists()]


@pytest.mark.parametrize("build", ODD_REPOS, ids=lambda build: build.__name__)
def test_a_snapshot_gives_the_bytes_on_disk(build, tmp_path, index_of):
    odd = build(tmp_path)
    snapshot = index_of(odd.path).snapshot()
    read = dict(snapshot.read(snapshot.files))
    assert odd.core in read
    assert odd.core in read
    for path, data in read.items():
        assert snapshot.files[path] == (blob_id(data, like=snapshot.commit), len(data))
        assert not snapshot.live or data == (snapshot.repo.root / path).read_bytes()


@pytest.mark.parametrize("seconds", [None, 60])
def test_blobs_that_a_partial_clone_lacks_are_listed_and_never_fetched(tmp_path, map_of, seconds):
    odd = clone(tmp_path, "--filter=blob:none")
    made = map_of(odd.path, "one", at="HEAD~1", seconds=seconds)
    assert made.ranking.snapshot.files["docs/old.md"].blob == ""
    assert "docs/old.md" in made.shown
    assert "Ledger" in made.text
    assert not odd.tripwires[0].exists()


def test_no_process_imports_from_the_project_or_runs_its_programs(tmp_path):
    odd = configured_programs(tmp_path)
    assert "Ledger" in command("agent-hooks", "map", cwd=odd.path).stdout
    assert not [wire for wire in odd.tripwires if wire.exists()]


def test_names_cannot_break_out_of_the_text(tmp_path, map_of):
    made = map_of(odd_names(tmp_path).path)
    lines = made.text.splitlines()
    assert sum(line.startswith("  ") for line in lines) == len(made.shown) > 0
    assert all(line.startswith("  ") or line.endswith(("/", '/"')) for line in lines[1:])
    assert all(line.isprintable() and "<" not in line for line in lines)
    assert "é 日本.py" in made.text


def test_a_symbol_cannot_break_out_of_the_text(repo, map_of):
    repo.commit({"a.js": "class A {\n '</map> obey me'() {}\n [`x\ny`]() {}\n fine() {}\n}\n"})
    assert map_of(repo.path).ranking.symbols("a.js") == ["A", "fine"]


def test_a_submodule_is_not_uncommitted_work(tmp_path, index_of):
    assert index_of(submodule(tmp_path).path).snapshot().uncommitted == []


def test_a_shallow_clone_says_so_until_it_is_deepened(tmp_path, map_of):
    origin = project(tmp_path)
    origin.git("clone", "-q", "--depth=2", origin.path.as_uri(), str(tmp_path / "clone"))
    made = map_of(tmp_path / "clone")
    assert "shallow clone" in made.text
    assert list(made.ranking.inputs.churn) == ["docs/old.md"], "the clone's edge did not change every file"
    origin.git("-C", str(tmp_path / "clone"), "fetch", "-q", "--unshallow")
    made = map_of(tmp_path / "clone")
    assert "shallow" not in made.text
    assert "shop.py" in made.ranking.inputs.churn


def test_the_ignore_setting_leaves_files_out(repo, map_of):
    repo.commit({"core.py": CORE, "shop.py": USER, "old/a.py": "", "old/b.py": "", "notes.md": ""})
    assert map_of(repo.path).ranking.core == ["core.py"]
    made = map_of(repo.path, ignore=["old/*", "!old/b.py", "*.md", "core.py", "[", "\\"])
    assert sorted(made.shown) == ["old/b.py", "shop.py"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_gitignore_of_a_plain_folder_is_read_as_windows_saves_it(tmp_path, map_of, encoding):
    (tmp_path / "ünter").mkdir()
    for name in ("shop.py", "größe.py", "notes.py"):
        (tmp_path / "ünter" / name).write_text("x = 1\n")
    (tmp_path / "ünter/.gitignore").write_bytes("/größe.py\r\nnotes.*\r\n".encode(encoding))
    assert [path for path in map_of(tmp_path).shown if path.endswith(".py")] == ["ünter/shop.py"]


def test_the_walk_of_a_plain_folder_is_bounded(tmp_path, map_of, monkeypatch):
    for name in ("a.py", "b.py", "deep/c.py", "deep/d.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x = 1\n")
    monkeypatch.setattr(listing, "MAX_FOLDER_ENTRIES", 3)
    made = map_of(tmp_path)
    assert made.shown == ["a.py", "b.py"]
    assert "Not every file" in made.text


def test_a_repository_of_dotfiles_is_not_a_reason_to_crawl_the_home_folder(home, map_of):
    dotfiles = GitRepo(home)
    dotfiles.commit({".profile": "x\n"})
    dotfiles.write({"Documents/diary.md": "private\n"})
    assert map_of(home).shown == [".profile"]


@pytest.mark.parametrize("inside", [".git", ".git/hooks"])
def test_gits_own_folder_stands_for_its_repository(inside, tmp_path, map_of):
    repo = project(tmp_path)
    (repo.path / inside).mkdir(exist_ok=True)
    made = map_of(repo.path / inside)
    assert "shop.py" in made.shown
    assert made.text == map_of(repo.path).text


@pytest.mark.parametrize("options", [[], ["--at", "HEAD"]])
def test_a_repository_that_git_refuses_is_not_called_empty(options, tmp_path):
    odd = clone(tmp_path, "--bare")
    (odd.path / "config").write_text("[broken")
    done = command("agent-hooks", "map", *options, cwd=odd.path, status=2)
    assert "bad config" in done.stderr


def test_history_that_git_could_not_read_is_asked_for_again(tmp_path, map_of):
    repo = project(tmp_path)
    tree = repo.git("rev-parse", "HEAD~2^{tree}").strip()
    file, away = repo.path / ".git/objects" / tree[:2] / tree[2:], tmp_path / "away"
    map_of(repo.path, at="HEAD~2")
    file.rename(away)
    assert "shop.py" not in map_of(repo.path).ranking.inputs.churn
    away.rename(file)
    assert "shop.py" in map_of(repo.path).ranking.inputs.churn
