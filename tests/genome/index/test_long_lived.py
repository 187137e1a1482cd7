"""One index that answers many requests gives what a new one would."""

from odd_repos import CORE, project

from agent_hooks.plugin import Runtime
from genome.index.index import Index, open_index
from genome.map.map import full_map, rank_repository
from replay_corpus.base.store import Store, code_version


def test_each_request_sees_edits_new_files_branches_and_config(tmp_path):
    repo = project(tmp_path)
    changes = [
        lambda: None,
        lambda: repo.write({"core.py": CORE.replace("Ledger", "Journal")}),
        lambda: repo.write({"fresh.py": "class Fresh: pass\n"}),
        lambda: (repo.git("switch", "-qc", "side"), repo.commit({"side.py": ""}, "Ledger")),
        lambda: repo.git("switch", "-q", "main"),
        lambda: repo.write({"agent-hooks.toml": "[genome]\nignore = ['core.py']\n"}),
        lambda: repo.write({"agent-hooks.toml": "[genome]\nignore = ['shop.py']\n"}),
    ]
    last = ""
    for number, change in enumerate(changes):
        change()
        runtime = Runtime.open(repo.path)
        settings = runtime.settings("genome")
        shared, restarted = (
            open_index(runtime.repo, runtime.cache_dir),
            Index(runtime.repo, runtime.cache_dir),
        )
        cold = Index(runtime.repo, tmp_path / f"cache{number}")
        rankings = [rank_repository(index, settings, "ledger") for index in (shared, restarted, cold)]
        assert rankings[0].scores == rankings[1].scores == rankings[2].scores
        (text,) = {full_map(ranking, settings).text for ranking in rankings}
        assert text != last
        last = text
        assert rank_repository(shared, settings, "another prompt").inputs is rankings[0].inputs


def test_a_store_recovers_from_its_trouble(tmp_path):
    (tmp_path / "folder").write_text("")
    store = Store(tmp_path / "folder/store.sqlite")
    assert (store.get("a"), bool(store.trouble)) == (None, True)
    (tmp_path / "folder").unlink()
    assert (store.get("a"), store.trouble) == (None, "")


def test_a_code_version_follows_the_source_and_not_its_bytecode(tmp_path):
    (tmp_path / "words.py").write_text("a = 1")
    before = code_version(tmp_path)
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__/words.pyc").write_text("")
    assert code_version(tmp_path) == before
    (tmp_path / "words.py").write_text("a = 2")
    assert code_version(tmp_path) != before
