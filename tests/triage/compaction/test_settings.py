"""Setting the size in an agent's files, and putting back what was there."""

import json
import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import GitRepo, claude_folder, command

import agent_hooks

HOOK = "triage-compaction"
LOCAL = Path(".claude/settings.local.json")
MARGIN = 33_000


def suite(*args, **options):
    return " ".join(command("agent-hooks", *args, **options).stdout.split())


def files(repo):
    """The work tree's files and folders, and git's list of what to ignore."""
    paths = [path for path in repo.path.rglob("*") if ".git" not in path.parts]
    return {path: path.is_file() and path.read_bytes() for path in [*paths, repo.path / ".git/info/exclude"]}


def window():
    return json.loads(LOCAL.read_bytes())["autoCompactWindow"]


@pytest.mark.parametrize("undo", [("disable", HOOK), ("uninstall", "--all")])
def test_each_agent_gets_the_size_unseen_by_git_and_all_is_put_back(repo, home, set_size, undo):
    for folder in (".codex", ".gemini", ".copilot"):
        (home / folder).mkdir()
    before = files(repo)
    set_size(180_000)
    suite("enable", HOOK, "--force")
    assert window() == 180_000 + MARGIN
    assert tomllib.loads(Path(".codex/config.toml").read_text()) == {
        "model_auto_compact_token_limit": 180_000
    }
    assert json.loads(Path(".gemini/settings.json").read_text()) == {
        "model": {"compressionThreshold": 0.171661}
    }
    assert repo.git("status", "--porcelain") == ""
    for text in (suite("status"), suite("doctor")):
        assert text.count("compacts at 180,000 tokens") == 3
        assert "has no setting that changes it" in text
    suite(*undo)
    assert files(repo) == before


@pytest.mark.parametrize(
    "original",
    [
        b'\xef\xbb\xbf{\r\n\t"permissions": {"allow": ["Bash(ls:*)"]}\r\n}',
        b'{ "autoCompactWindow":900000 , "a": "\xc3\xa9" }\n\n',
        b"",
    ],
)
def test_the_users_own_file_gets_its_bytes_back(repo, set_size, original):
    repo.write({LOCAL: original})
    before = files(repo)
    set_size(180_000)
    suite("enable", HOOK, "--force")
    assert window() == 180_000 + MARGIN
    suite("uninstall", "claude-code")
    assert files(repo) == before


def test_what_the_agent_saved_since_is_kept_and_stays_unseen_by_git(repo):
    suite("enable", HOOK, "--force")
    LOCAL.write_text(json.dumps({"autoCompactWindow": window(), "permissions": {"allow": ["Read"]}}))
    suite("disable", HOOK)
    assert json.loads(LOCAL.read_text()) == {"permissions": {"allow": ["Read"]}}
    assert repo.git("status", "--porcelain") == ""


def test_a_value_that_the_user_changed_since_is_kept():
    suite("enable", HOOK, "--force")
    LOCAL.write_text('{"autoCompactWindow": 120000}')
    suite("disable", HOOK)
    assert window() == 120_000


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"autoCompactWindow": 150_000}, "compacts at 117,000 tokens"),
        ({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "150000"}}, "compacts at 117,000 tokens"),
        ({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "800000"}}, "compacts at 767,000 tokens"),
        ({"autoCompactEnabled": False}, "never compacts"),
    ],
)
def test_a_lower_or_binding_size_of_the_users_own_is_not_overridden(home, settings, said):
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    assert f"claude-code {said}" in suite("enable", HOOK, "--force")
    assert not LOCAL.exists()


@pytest.mark.parametrize(
    ("is_tracked", "content", "said"),
    [
        (True, {".codex/config.toml": 'model = "m"\n'}, "is tracked by git"),
        (False, {".codex/config.toml": 'model = "m"\n'}, "is not ignored by git"),
        (True, {".gitignore": "!/.codex/config.toml\n"}, "makes git see"),
        (True, {".gitignore": ".codex\n", ".codex/config.toml": "model = \n"}, "cannot be read"),
    ],
)
def test_a_file_that_git_would_see_or_that_is_broken_is_left_alone(repo, home, is_tracked, content, said):
    (home / ".claude").rename(home / ".codex")
    (repo.commit if is_tracked else repo.write)(content)
    before = files(repo)
    assert said in suite("enable", HOOK, "--force")
    assert files(repo) == before


def test_a_link_out_of_the_work_tree_is_not_followed(repo, home):
    (home / "other").mkdir()
    Path(".claude").symlink_to(home / "other")
    repo.commit()
    assert "is not inside a work tree" in suite("enable", HOOK, "--force")
    assert not list((home / "other").iterdir())


def test_it_applies_only_where_it_was_scored_and_a_fail_takes_it_out(repo, home, record, score, tmp_path):
    (home / ".codex").mkdir()
    before = files(repo)
    record(30, 340_000)
    size = score()["saving"]["tokens"]
    assert "codex compacts at its default size, since none of its sessions" in suite("enable", HOOK)
    assert window() == size + MARGIN
    assert not Path(".codex").exists()

    hooks = agent_hooks.load()
    assert [hooks.should_compact(tokens) for tokens in (size, size + 1)] == [False, True]
    assert not agent_hooks.load(GitRepo(tmp_path / "other").path).should_compact(size + 1)

    shutil.rmtree(claude_folder(repo))
    record(30, 100_000)
    assert score()["verdict"] == "fail"
    assert files(repo) == before
    assert not agent_hooks.load().should_compact(size + 1)


def test_setup_enables_it_only_when_asked_by_name(record):
    record(30, 340_000)
    assert f"setup --with {HOOK}" in suite("setup", "--yes")
    assert not LOCAL.exists()
    suite("setup", "--yes", "--with", HOOK)
    assert window() >= 160_000 + MARGIN


def test_a_repositorys_file_cannot_turn_it_on_or_choose_the_size(repo, record, score):
    repo.commit({"agent-hooks.toml": f"[{HOOK}]\nenabled = true\ntokens = 70000\n"})
    record(30, 340_000)
    assert score()["saving"]["tokens"] >= 160_000
    assert not agent_hooks.load().should_compact(10**6)
    command("agent-hooks", "enable", HOOK, "--shared", status=2)


def test_a_holdout_leaves_it_off_in_some_sessions_of_a_python_loop():
    suite("enable", HOOK, "--force", "--holdout", "50")
    hooks = agent_hooks.load()
    answers = [hooks.for_session(f"s{number}").should_compact(10**6) for number in range(20)]
    assert 4 < sum(answers) < 16


def test_a_moved_repository_gets_its_own_value_back(repo, monkeypatch):
    repo.write({LOCAL: '{"autoCompactWindow": 900000}'})
    suite("enable", HOOK, "--force")
    monkeypatch.chdir(repo.path.parent)
    moved = repo.path.rename("moved").resolve()
    assert "If you moved it" in suite("uninstall", "--all")
    monkeypatch.chdir(moved)
    suite("disable", HOOK)
    assert LOCAL.read_text() == '{"autoCompactWindow": 900000}'


def test_undoing_in_one_worktree_leaves_the_other_clean(repo, home):
    (home / ".codex").mkdir()
    before, other = files(repo), repo.path.with_name("other")
    repo.git("worktree", "add", "-q", other)
    for folder in (repo.path, other):
        suite("enable", HOOK, "--force", cwd=folder)
    Path(".codex/config.toml").write_text("model_auto_compact_token_limit = 90000\n")
    suite("enable", HOOK, "--force")
    assert "200000" in (other / ".codex/config.toml").read_text()
    assert repo.git("-C", other, "status", "--porcelain") == ""
    shutil.rmtree(".codex")
    suite("disable", HOOK)
    assert files(repo) == before and not (other / ".codex").exists()


def test_a_file_that_git_has_come_to_track_is_not_changed(repo):
    suite("enable", HOOK, "--force")
    repo.git("add", "--force", LOCAL)
    repo.commit()
    assert "remove autoCompactWindow from it yourself" in suite("disable", HOOK)
    assert repo.git("status", "--porcelain") == ""


def test_one_broken_file_does_not_stop_the_rest(home):
    (home / ".codex").mkdir()
    suite("enable", HOOK, "--force")
    text = LOCAL.read_text()
    LOCAL.write_text(text + "}")
    assert "is still set" in command("agent-hooks", "disable", HOOK, status=2).stderr
    assert not Path(".codex").exists()
    suite("uninstall", "--all", "--purge", status=2)
    LOCAL.write_text(text)
    suite("uninstall", "--all", "--purge")
    assert not LOCAL.exists()


def test_a_damaged_record_is_kept_and_blocks_nothing(home):
    suite("enable", HOOK, "--force")
    [file] = (home / ".local/state/agent-hooks/compaction").iterdir()
    file.write_text("{")
    assert "removed by hand" in command("agent-hooks", "status").stderr
    suite("disable", HOOK)
    assert [each.read_text() for each in file.parent.glob("*.damaged-*")] == ["{"]


def test_the_size_returns_with_a_pass_and_after_an_uninstall_only_when_asked_for(repo, record, score):
    record(30, 340_000)
    suite("enable", HOOK)
    record(30, 30_000, start=datetime(2026, 6, 1, tzinfo=UTC))
    command("replay-eval", "--hook", HOOK, "--since", "2026-05-01")
    assert not LOCAL.exists()
    score()
    assert LOCAL.exists()

    suite("uninstall", "claude-code")
    record(2, 30_000, start=datetime.now(UTC) + timedelta(seconds=1))
    score()
    assert not LOCAL.exists()
    assert "Since, with it on: no sessions" in suite("impact")
    suite("setup", "--yes")
    assert LOCAL.exists()
