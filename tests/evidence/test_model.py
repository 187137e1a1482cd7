import json

import pytest
from support import command

from agent_hooks.base.dirs import cache_dir
from agent_hooks.plugin import Runtime
from evidence import ask, discovery, live
from evidence.index.embedding_model import NO_RUNTIME, Embedder, is_pulled, model_folder
from evidence.lecter import Lecter
from evidence.loading import NO_TIME_LIMITS, TimeLimits

PARAPHRASE = "Send an email message to someone"


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the model has been given."""
    texts, embed = [], Embedder.embed

    def spy(embedder, tokens):
        texts.append(embedder._tokenizer.decode(tokens))
        return embed(embedder, tokens)

    monkeypatch.setattr(Embedder, "embed", spy)
    return texts


def write_junk(folder):
    (folder / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (folder / name).write_text("junk")


def test_a_missing_or_damaged_model_leaves_the_lexical_path_and_doctor_knows(shop):
    runtime = Runtime.open(shop)
    assert "No embedding model" in next(live.diagnose(runtime))
    write_junk(model_folder(cache_dir()))
    packet = ask("When is a payment declined?", shop)
    assert (packet.search, packet.citations[0].symbol) == ("lexical", "charge_card")
    assert "damaged" in packet.notes[0]
    assert "damaged" in next(live.diagnose(runtime))
    assert live.local_judge(runtime) == "local (lexical)"


def test_pull_refuses_other_files(tmp_path):
    write_junk(tmp_path)
    assert (
        "not the expected file"
        in command("agent-hooks", "models", "pull", "--from", tmp_path, status=2).stderr
    )
    assert not is_pulled(model_folder(cache_dir()))


def test_where_there_is_no_onnxruntime_the_search_is_lexical_and_says_so(shop, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    absent = {"PYTHONPATH": str(tmp_path)}
    for pulled in (False, True):
        if pulled:
            write_junk(model_folder(cache_dir()))
        done = command("agent-hooks", "ask", "When is a payment declined?", "--json", cwd=shop, env=absent)
        packet = json.loads(done.stdout)
        assert (packet["search"], packet["citations"][0]["symbol"]) == ("lexical", "charge_card")
        assert packet["notes"] == [NO_RUNTIME]


@pytest.mark.model
def test_the_model_finds_a_function_that_shares_no_word_with_the_question(shop, model_source):
    assert not ask(PARAPHRASE, shop).citations
    command("agent-hooks", "models", "pull", "--from", model_source)
    packet = ask(PARAPHRASE, shop)
    assert (packet.search, packet.notes, packet.citations[0].symbol) == ("embeddings", (), "deliver")
    assert not list(live.diagnose(Runtime.open(shop)))


@pytest.mark.model
def test_only_a_changed_function_is_embedded_again(shop, model, embedded):
    ask(PARAPHRASE, shop, wait=True)
    embedded.clear()
    orders = shop / "shop/orders.py"
    orders.write_text("\n\n" + orders.read_text().replace("declined", "refused"))
    ask(PARAPHRASE, shop, wait=True)
    assert [text.partition(" :")[0] for text in embedded] == ["orders charge card", PARAPHRASE.lower()]


@pytest.mark.model
def test_an_edit_past_what_the_model_reads_embeds_nothing(tmp_path, model, embedded):
    start = "def total():\n" + "".join(f"    step_{n}()\n" for n in range(100, 200))
    for last_line in ("    return one\n", "    return two\n"):
        (tmp_path / "a.py").write_text(start + last_line)
        assert ask(PARAPHRASE, tmp_path, wait=True).notes == ()
    assert [text == PARAPHRASE.lower() for text in embedded] == [False, True, True]


@pytest.mark.model
def test_a_question_does_not_wait_for_embedding_and_says_so(shop, model):
    packet = Lecter(Runtime.open(shop), TimeLimits(None, 0)).ask("When is a payment declined?").packet
    assert packet.citations[0].symbol == "charge_card"
    assert "not embedded yet" in packet.notes[0]


@pytest.mark.model
def test_in_a_large_repository_an_answer_needs_only_its_pool(tmp_path, model, embedded, monkeypatch):
    monkeypatch.setattr(discovery, "WHOLE_CHUNKS", 30)
    monkeypatch.setattr(discovery, "POOL_CHUNKS", 20)
    (tmp_path / "a.py").write_text("".join(f"def job_{n}():\n    return task_{n}\n" for n in range(10, 70)))
    first = Lecter(Runtime.open(tmp_path), NO_TIME_LIMITS).ask("Which job runs task 42?").packet
    assert len(embedded) == 20 + 1
    assert ask("Which job runs task 42?", tmp_path, wait=True) == first
    assert len(embedded) == 60 + 2


@pytest.mark.model
def test_the_model_runs_with_its_runtime_s_telemetry_off(shop, model, home):
    done = command("agent-hooks", "ask", PARAPHRASE, "--repo", shop, "--json", "--wait")
    assert json.loads(done.stdout)["search"] == "embeddings"
    assert not (home / ".cache/Microsoft").exists()
