"""Loading a session costs the same however many others its log holds."""

import json

from support import GitRepo

from replay_corpus import read_corpus
from replay_corpus.base.store import Store


def test_loading_one_session_reads_only_its_own_part_of_the_cache(tmp_path, monkeypatch):
    repo = GitRepo(tmp_path / "project")
    header = {"type": "session", "format": "agent-hooks-session", "version": 1, "cwd": str(repo.path)}
    sizes, get = [], Store.get

    def bytes_read(sessions):
        log = tmp_path / f"{sessions}.jsonl"
        with log.open("w") as file:
            for number in range(sessions):
                for record in (header | {"id": f"s{number}"}, {"type": "prompt", "text": f"Fix {number}"}):
                    print(json.dumps(record | {"time": 1_790_000_000 + number}), file=file)
        corpus = read_corpus(repo.path, [log], cache=tmp_path / "cache")
        sizes.clear()
        assert corpus.load(corpus.summaries[0]).turns[0].prompt == "Fix 0"
        return sum(sizes)

    monkeypatch.setattr(Store, "get", lambda *args: sizes.append(len(get(*args) or b"")) or get(*args))
    assert 0 < bytes_read(300) < 2 * bytes_read(3)
