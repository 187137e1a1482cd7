import os

import pytest
from support import command

from agent_hooks import InputError
from agent_hooks.plugin import Runtime

pytestmark = pytest.mark.usefixtures("toy_plugin")


def size(flags=None):
    return Runtime.open(None, flags).settings("toy")["size"]


def test_each_layer_overrides_the_one_before(project, user_config):
    assert size() == 5
    user_config.write_text("[toy]\nsize = 1\n")
    assert size() == 1
    project.write({"agent-hooks.toml": "[toy]\nsize = 2\n"})
    assert size() == 2
    user_config.write_text(
        f"[toy]\nsize = 1\n[repo.'{project.path}'.toy]\nsize = 3\n[repo.'/other'.toy]\nsize = 9\n"
    )
    assert size() == 3
    os.environ["AGENT_HOOKS_TOY_SIZE"] = "4"
    assert size({"toy": {"size": None}}) == 4
    assert size({"toy": {"size": 6}}) == 6


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[toy]\nenabeld = true", "unknown key 'enabeld' in [toy]; the nearest is 'enabled'"),
        ("tooy = true", "unknown table 'tooy'; the nearest is 'toy'"),
        ("toy = true", "toy must be a table"),
        ("[toy]\nenabled = 'yes'", "toy.enabled must be true or false, not 'yes'"),
        ("[toy]\nsize = true", "toy.size must be a whole number"),
        ("[toy]\nsize = 0", "toy.size must be at least 1"),
        ("[limits]\ndeadline = nan", "limits.deadline must be at least"),
        ("[judged]\njudge = 'gpt'", "must be local, chat, jev or recorded:FILE"),
        ("[toy", "is not valid TOML"),
        ("format = 2", "upgrade"),
        ("format = '1'", "format must be a whole number"),
        ("repo = 3", "repo must hold tables"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_config_names_its_file_and_the_cause(project, user_config, text, complaint):
    user_config.write_text(text)
    with pytest.raises(InputError) as raised:
        size()
    assert complaint in str(raised.value)
    assert str(user_config) in str(raised.value)


def test_bad_config_is_one_line_and_exit_2(project):
    done = command("agent-hooks", "status", env={"AGENT_HOOKS_TOY_SIZE": "big"}, status=2)
    assert done.stderr == "agent-hooks: AGENT_HOOKS_TOY_SIZE: toy.size must be a whole number, not 'big'\n"


def test_a_misspelt_variable_is_pointed_out(project):
    done = command("agent-hooks", "status", env={"AGENT_HOOKS_TOY_ENABLE": "1"})
    assert "the nearest is 'AGENT_HOOKS_TOY_ENABLED'" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_config_reads_the_same_however_it_was_saved(project, user_config, encoding):
    user_config.write_bytes("\r\n\r\n[toy]\r\nfolder = 'größe'\r\n".encode(encoding))
    assert Runtime.open().settings("toy")["folder"] == "größe"


def test_config_in_a_legacy_encoding_is_named_as_such(project, user_config):
    user_config.write_bytes("[toy]\nfolder = 'größe'".encode("cp1252"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        size()


def test_a_repository_cannot_choose_a_judge_an_endpoint_or_a_key_nor_force_the_gate(project, caplog):
    text = (
        "[toy]\nenabled = true\nforce = true\nurl = 'http://127.0.0.1:9'\n[judged]\njudge = 'jev'\n"
        "[jev]\nbase_url = 'http://127.0.0.1:9'\nkey_variable = 'OTHER'\n"
    )
    project.write({"agent-hooks.toml": text})
    runtime = Runtime.open()
    assert runtime.settings("toy")["enabled"]
    assert not runtime.is_active("toy")
    assert runtime.judge("judged") is None
    assert runtime.settings("toy")["url"] == runtime.settings("jev")["base_url"] == ""
    assert runtime.settings("jev")["key_variable"] == "TYPESAFE_API_KEY"
    assert caplog.text.count("only your own config may set it") == 5


def test_a_repository_cannot_pose_as_the_users_section(project):
    project.write({"agent-hooks.toml": f"[repo.'{project.path}'.toy]\nforce = true\n"})
    with pytest.raises(InputError, match="belong in your own"):
        size()


@pytest.mark.parametrize(
    ("variable", "flag", "on"), [("1", None, 1), ("1", False, 0), ("0", True, 0), ("", True, 1)]
)
def test_off_at_a_switch_always_wins(project, variable, flag, on):
    os.environ["AGENT_HOOKS_WIDER"] = variable
    assert Runtime.open(None, {"wide": {"enabled": flag}}).settings("wide")["enabled"] == on
