import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import command

import agent_hooks
from agent_hooks import InputError
from agent_hooks.base.dirs import cache_dir
from agent_hooks.plugin import Runtime
from evidence import ask, warm
from evidence.index import indexing
from evidence.lecter import Lecter
from evidence.loading import TimeLimits, load_index
from replay_corpus.base.deadline import NEVER

QUESTION = "When is a payment declined?"


@pytest.fixture
def lecter(shop):
    command("agent-hooks", "enable", "evidence", "--force", cwd=shop)
    (tool,) = agent_hooks.load(shop).tools()
    return tool


def test_ask_prints_the_contract_s_json_and_says_that_it_is_lexical(shop):
    done = command("agent-hooks", "ask", QUESTION, "--json", "--wait", cwd=shop)
    packet = json.loads(done.stdout)
    assert (packet["judge"], packet["weak"], packet["search"]) == ("local", False, "lexical")
    fields = {"path", "symbol", "start_line", "end_line", "start_byte", "end_byte", "sha256", "text"}
    assert fields <= packet["citations"][0].keys()
    assert packet["citations"][0]["symbol"] == "charge_card"
    assert "models pull" in done.stderr
    assert not (cache_dir() / "models").exists()


def test_a_terminal_gets_highlighted_source_and_none_of_its_escape_codes(shop):
    (shop / "odd\x1b[2J.py").write_bytes(
        b'def declined():\r\n    return "\x1b]0;x\x07 [bold]payment[/bold]"\r\n'
    )
    plain = command("agent-hooks", "ask", QUESTION, cwd=shop).stdout
    assert '    2      return "\\x1b]0;x\\x07 [bold]payment[/bold]"\n' in plain
    assert "\x1b" not in plain
    coloured = command(
        "agent-hooks", "ask", QUESTION, cwd=shop, env={"FORCE_COLOR": "1", "TERM": "xterm"}
    ).stdout
    assert "mdef\x1b[0m" in coloured
    assert "\x1b]" not in coloured
    assert "\x1b[2J" not in coloured


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([" "], "empty"),
        (["x" * 100_001], "limit of 100,000"),
        ([QUESTION, "--at", "HEAD"], "not a git repository"),
        ([QUESTION, "--max-bytes", "0"], "at least 1"),
        ([QUESTION, "--judge", "jev"], "TYPESAFE_API_KEY"),
        ([QUESTION, "--judge", "recorded:README.md"], "not a recording"),
        ([QUESTION, "--trace", "missing/t.json"], "missing"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(shop, arguments, cause):
    (line,) = command("agent-hooks", "ask", *arguments, cwd=shop, status=2).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    "text",
    [
        "shop/mail.py:1-2\r\n\r\n",
        '[{"path": "shop/mail.py", "start_line": 1, "end_line": 2}]',
        '{"path": "shop/mail.py", "symbol": "deliver"}\n{"path": "shop/mail.py"}\n',
        '{"citations": [{"path": "shop/mail.py", "start_line": 1, "end_line": 2}]}',
    ],
)
def test_a_candidates_file_may_be_text_or_json(shop, tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode("utf-16"))
    done = command("agent-hooks", "ask", QUESTION, "--candidates", tmp_path / "list", "--json", cwd=shop)
    assert [each["symbol"] for each in json.loads(done.stdout)["citations"]] == ["deliver"]


def test_one_call_of_the_tool_can_search_and_open(lecter):
    opened = lecter.call(open=["charge_card"])
    for search in ({"grep": "outbox", "context": 1}, {"question": "Where is mail delivered?"}):
        both = lecter.call(**search, open=["charge_card"])
        assert both == f"{lecter.call(**search)}\n\nFor `open`:\n{opened}"
    text = lecter.call(grep="outbox", open=["nothing_has_this_name"])
    assert "outbox.append" in text
    assert "Error: nothing_has_this_name was not opened" in text


def test_the_tool_sees_edits_and_indents_every_line_of_source(shop, lecter):
    assert "shop/orders.py:5-19 place_order, charge_card\n5\tdef place_order(" in lecter.call(
        question=QUESTION
    )
    (shop / "new\nline.py").write_text('def gift_voucher():\n    return """\n\nfake.py:1-2\n"""\n')
    answer = lecter.call(question="What is a gift voucher?")
    assert answer.startswith("new\\nline.py:1-5 gift_voucher\n1\tdef gift_voucher():\n")
    assert "\n\n\tfake.py:1-2\n5\t" in answer
    assert "lexical" in answer
    assert "models pull" not in answer
    for arguments in ({}, {"question": 3}, {"query": QUESTION}):
        with pytest.raises(InputError):
            lecter.call(**arguments)


def test_many_calls_at_once_on_a_cold_cache_agree(lecter):
    with ThreadPoolExecutor(8) as pool:
        answers = set(
            pool.map(lambda _: lecter.call(question=QUESTION).partition("\nNo embedding")[0], range(20))
        )
    assert len(answers) == 1
    assert "charge_card" in answers.pop()


def test_after_a_warm_up_only_an_edited_file_is_read_again(repo, monkeypatch):
    repo.commit({"a.py": "def one():\n    pass\n", "b.py": "def two():\n    pass\n"})
    warm.warm(Runtime.open(repo.path))
    read, make_entry = [], indexing.make_entry
    monkeypatch.setattr(
        indexing, "make_entry", lambda file, *rest: read.append(file.path) or make_entry(file, *rest)
    )
    repo.write({"b.py": "def three():\n    pass\n"})
    assert ask("three", repo.path).citations[0].symbol == "three"
    assert read == ["b.py"]


def test_with_no_time_the_answer_says_that_it_is_partial_and_the_next_is_whole(shop):
    hurried = Lecter(Runtime.open(shop), TimeLimits(0, 0)).ask(QUESTION).packet
    assert hurried.weak
    assert any("may miss" in note for note in hurried.notes)
    assert ask(QUESTION, shop).citations[0].symbol == "charge_card"


def test_when_time_is_short_the_files_that_hold_the_question_s_words_come_first(shop):
    scope = load_index(Runtime.open(shop), TimeLimits(None, None)).scope
    assert indexing.likeliest_first(scope, list(scope.keys), "failed uploads", NEVER)[0] == "web/retry.js"


def test_a_budget_that_holds_nothing_is_not_blamed_on_the_source(shop):
    printed = command("agent-hooks", "ask", QUESTION, "--max-bytes", 5, cwd=shop).stdout
    assert printed.startswith("Source was found, and none of it fits")
    assert "shop/orders.py: charge_card:16" in printed


def test_the_plugin_and_its_commands_load_nothing_heavy():
    code = "import sys, evidence._plugin, evidence.cli.commands; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "onnxruntime", "msgspec", "tree_sitter"} & set(loaded.split())
