import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from support import GitRepo, command

import agent_hooks
from agent_hooks.base.repo import find_repo
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.receipts import Receipt, receipt_dir, save_receipt
from agent_hooks.plugin import Runtime

pytestmark = pytest.mark.usefixtures("toy_plugin")

RELEASED = Path(__file__).parent / "released"


def context(repo=None):
    return agent_hooks.load(repo).context("a prompt")


def test_a_hook_runs_only_when_it_is_enabled_and_has_passed(record, replay, status, user_config):
    record(6)
    user_config.write_text("[toy]\nenabled = true\n")
    assert context() == ""
    assert status("toy")["reason"] == "enabled, but it has not been scored yet"
    replay("--hook", "toy")
    assert context() == "files under src"
    assert status("toy")["basis"] == {"user": 30, "bundled": 0}
    command("agent-hooks", "disable", "toy")
    assert context() == ""


def test_enable_runs_the_trial_and_writes_only_the_users_files(project, record, home):
    record(6)
    assert "PASS" in command("agent-hooks", "enable", "toy").stdout
    assert context() == "files under src"
    assert project.git("status", "--porcelain") == ""
    for folder in (".config", ".local/state", ".cache"):
        assert stat.S_IMODE((home / folder / "agent-hooks").stat().st_mode) == 0o700


def test_a_useless_hook_fails_and_is_refused_unless_forced(record, status):
    record(8)
    assert "it failed its trial" in command("agent-hooks", "enable", "useless", status=1).stderr
    assert not status("useless")["enabled"]
    command("agent-hooks", "enable", "useless", "--force")
    assert context() == "noise"
    assert status("useless")["reason"] == "forced, though it failed its trial"
    command("agent-hooks", "disable", "useless")
    command("agent-hooks", "enable", "useless", status=1)
    assert context() == ""


def test_a_later_failure_shuts_the_gate_but_too_few_cases_do_not(record, replay):
    logs = record(6)
    command("agent-hooks", "enable", "toy")
    assert replay(logs[0], "--hook", "toy")["hooks"]["toy"]["verdict"] == "insufficient"
    assert context() == "files under src"
    record(10, name="later", edits=["docs/guide.md"])
    assert replay("--hook", "toy")["hooks"]["toy"]["verdict"] == "fail"
    assert context() == ""


def test_a_changed_setting_voids_the_receipt_and_is_told_once(project, record, status, caplog):
    record(6)
    command("agent-hooks", "enable", "toy")
    project.write({"agent-hooks.toml": "[toy]\nsize = 5\n"})  # the default, spelled out
    assert context() == "files under src"
    project.write({"agent-hooks.toml": "[toy]\nsize = 6\n"})
    assert "toy.size changed" in status("toy")["reason"]
    assert context() == context() == ""
    assert caplog.text.count("toy is off") == 1
    project.write({"agent-hooks.toml": None})
    assert context() == "files under src"


def test_a_receipt_covers_the_settings_of_the_hooks_that_it_uses(project, status):
    command("agent-hooks", "enable", "wide")
    assert status("wide")["basis"] == {"user": 0, "bundled": 40}
    assert not status("wide", env={"AGENT_HOOKS_TOY_SIZE": "2"})["active"]


def test_an_upgrade_keeps_the_receipt_and_suggests_a_new_run(record, status, toy_plugin):
    record(6)
    command("agent-hooks", "enable", "toy")
    toy_plugin.write_text(toy_plugin.read_text().replace('"size", 5', '"size", 7'))
    metadata = next(toy_plugin.parent.glob("*.dist-info/METADATA"))
    metadata.write_text(metadata.read_text().replace("Version: 1.0", "Version: 1.1"))
    assert status("toy")["active"]
    assert "this is 1.1" in status("toy")["next"]


def test_worktrees_share_a_receipt_and_other_repositories_do_not(project, record, status, tmp_path):
    record(6)
    command("agent-hooks", "enable", "toy")
    command("agent-hooks", "enable", "wide")
    project.git("worktree", "add", tmp_path / "tree")
    other = GitRepo(tmp_path / "other").path
    assert context(tmp_path / "tree") == "files under src"
    assert context(other) == ""
    assert status("wide", cwd=other)["active"]


def test_a_teammate_needs_a_receipt_of_their_own(project, record, home):
    record(6)
    command("agent-hooks", "disable", "toy")
    command("agent-hooks", "enable", "toy", "--shared", "--force")
    assert context() == "files under src"
    assert "force" not in (project.path / "agent-hooks.toml").read_text()
    shutil.rmtree(home / ".config")
    assert context() == ""


def test_disable_overrides_the_teams_file(project, status):
    command("agent-hooks", "enable", "wide", "--shared")
    command("agent-hooks", "disable", "wide")
    assert not status("wide")["enabled"]


def test_shared_never_writes_through_a_link_out_of_the_repository(project, tmp_path):
    (project.path / "agent-hooks.toml").symlink_to(tmp_path / "elsewhere.toml")
    assert "leads out" in command("agent-hooks", "enable", "toy", "--shared", "--force", status=2).stderr
    assert not (tmp_path / "elsewhere.toml").exists()


@pytest.mark.parametrize(
    "mine",
    [
        "# mine\r\n[toy]\r\nsize = 2  # small\r\n",
        "toy = {size = 2}  # small\nrepo = {'/other' = {toy = {size = 1}}}\n",
        "toy.size = 2  # small\nrepo.'/other'.toy.size = 1",
        "[repo.'/a'.toy]\nsize = 1\n[toy]\nsize = 2  # small\n[repo.'/b'.toy]\nsize = 1\n",
    ],
)
def test_switching_keeps_the_rest_of_the_users_file(project, user_config, mine):
    user_config.write_bytes(mine.encode())
    command("agent-hooks", "enable", "toy", "--force")
    assert context() == "files under src"
    assert b"  # small" in user_config.read_bytes()
    assert user_config.read_bytes().count(b"\r\n") in (0, user_config.read_bytes().count(b"\n"))
    assert Runtime.open().settings("toy")["size"] == 2


@pytest.mark.parametrize(
    ("name", "complaint"), [("tooy", "the nearest is 'toy'"), ("idea", "is an experiment")]
)
def test_only_a_hook_can_be_enabled(project, name, complaint):
    assert complaint in command("agent-hooks", "enable", name, "--force", status=2).stderr


@pytest.mark.parametrize(
    "damage", [b"", b"\xff{", b"[]", b'{"format": 1, "receipts": [{"verdict": "pass"}]}']
)
def test_a_damaged_receipt_shuts_the_gate_until_the_next_run(record, replay, damage):
    record(6)
    command("agent-hooks", "enable", "toy")
    (receipt_dir(find_repo()) / "toy.json").write_bytes(damage)
    assert context() == ""
    replay("--hook", "toy")
    assert context() == "files under src"


def test_a_receipt_from_a_newer_release_is_not_overwritten(record):
    record(6)
    path = receipt_dir(find_repo()) / "toy.json"
    path.parent.mkdir(parents=True)
    path.write_text('{"format": 2}')
    assert "newer release" in command("replay-eval", "--hook", "toy", status=2).stderr
    assert json.loads(path.read_text()) == {"format": 2}


def test_config_and_receipts_of_format_1_still_open(project, user_config, home):
    user_config.write_text((RELEASED / "config-1.toml").read_text().replace("/project", str(project.path)))
    receipts = home / ".local/state/agent-hooks/receipts" / find_repo().key
    receipts.mkdir(parents=True)
    shutil.copy(RELEASED / "receipt-1.json", receipts / "toy.json")
    assert context() == "files under lib"


def test_the_folder_of_a_repositorys_receipts_never_moves():
    assert find_repo("/")._replace(git_dir=Path("/project/.git")).key == "ea0135bca5e3bd81"


def test_a_subfolders_score_neither_opens_nor_shuts_the_gate(project, record, replay, status):
    record(6)
    result = replay("--hook", "toy", "--repo", project.path / "src")["hooks"]["toy"]
    assert (result["verdict"], result["receipt"], status("toy")["basis"]) == ("pass", False, None)
    command("agent-hooks", "enable", "toy", "--repo", project.path / "src")
    assert status("toy")["active"]


def test_a_preview_says_that_an_earlier_pass_stands(project, record, replay):
    record(6)
    replay("--hook", "toy")
    project.commit({"src/a.py": "x = 2\n"})
    assert "that still holds" in replay("--hook", "toy", "--commits", 5)["hooks"]["toy"]["gate"]


@pytest.mark.parametrize("variable", ["TYPESAFE_DEFAULT_MODEL", "TYPESAFE_BASE_URL"])
def test_another_hosted_judge_chosen_by_a_variable_voids_the_receipt(project, user_config, variable):
    user_config.write_text("[judged]\nenabled = true\njudge = 'jev'\n")
    gate = Gate(find_repo())
    save_receipt(
        Receipt("judged", "", *gate.terms("judged"), "jev", "pass", {}, 0, 100, "1.0", ""), gate.repo
    )
    assert gate.is_active("judged")
    os.environ[variable] = "http://127.0.0.1:9"
    assert not Gate(find_repo()).is_active("judged")
