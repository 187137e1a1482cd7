"""`uninstall --all`, with and without `--purge`."""

import pytest
from support import GitRepo, command

pytestmark = pytest.mark.usefixtures("toy_plugin")


def undo(*args, **options):
    return command("agent-hooks", "uninstall", "--all", *args, **options)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_it_undoes_every_repository_and_agent_from_any_folder(project, record, home, tmp_path, status):
    record(6)
    other, moved = GitRepo(tmp_path / "other").path, tmp_path / "codex-at-work"
    command("agent-hooks", "enable", "toy", "--shared")
    command("agent-hooks", "enable", "wide")
    command("agent-hooks", "enable", "useless", "--force", cwd=other)
    command("agent-hooks", "install", "pi")
    command("agent-hooks", "install", "gemini-cli", "--shared")
    command("agent-hooks", "install", "codex", env={"CODEX_HOME": str(moved)})
    (moved / "hooks.json").write_text((moved / "hooks.json").read_text().replace("{", '{"mine": 1,', 1))
    team_files, own_files = files(project.path), files(home)

    assert "Would turn off toy" in undo("--dry-run", "--purge", cwd=tmp_path).stdout
    assert files(home) == own_files
    printed = undo(cwd=tmp_path).stdout
    assert not any(
        (status("toy")["active"], status("wide")["active"], status("useless", cwd=other)["active"])
    )
    assert not (home / ".pi").exists()
    assert ["".join(data.decode().split()) for data in files(moved).values()] == ['{"mine":1}']
    assert files(project.path) == team_files
    assert f"uninstall gemini-cli --shared --repo {project.path}" in printed
    assert str(home / ".local/state/agent-hooks") in printed.partition("Still on disk")[2]


@pytest.mark.parametrize("one_folder", [False, True])
@pytest.mark.parametrize("own_settings", ["", "[toy]\nsize = 2\n", "# a note\n"])
def test_purge_leaves_only_what_the_user_wrote(
    project, home, user_config, monkeypatch, own_settings, one_folder
):
    for kind in ("STATE", "CACHE") if one_folder else ():  # as on Windows
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / ".config"))
    user_config.write_text(own_settings)
    command("agent-hooks", "enable", "toy", "--force", "--holdout", 10)
    command("agent-hooks", "install", "claude-code")
    assert "Deleting:" in undo("--purge").stdout
    assert list(files(home)) == [user_config] * bool(own_settings)
    assert not own_settings or user_config.read_text().startswith(own_settings)


def test_a_file_that_cannot_be_changed_stops_only_its_own_agent_and_the_purge(project, home, status):
    command("agent-hooks", "enable", "toy", "--force")
    for host in ("claude-code", "pi"):
        command("agent-hooks", "install", host)
    (home / ".claude.json").chmod(0o444)
    assert "except claude-code" in undo("--purge", status=2).stderr
    assert not status("toy")["active"]
    assert not (home / ".pi").exists()
    assert any((home / ".local/state/agent-hooks/installs").iterdir())


@pytest.mark.parametrize("args", [(), ("pi", "--all"), ("pi", "--purge")], ids=str)
def test_a_request_that_is_not_clear_is_refused(args):
    assert "--all" in command("agent-hooks", "uninstall", *args, status=2).stderr
