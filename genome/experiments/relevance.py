"""The question that both experiments put to a judge: which of these files does the task need?"""

from collections.abc import Iterable, Sequence

from agent_hooks.base.errors import InputError
from agent_hooks.judge import JudgeClient, YesNo
from agent_hooks.plugin import Case, Table
from genome.files.snapshot import Snapshot
from genome.index.content import match_content, read_words
from genome.index.index import Index
from genome.index.words import words
from genome.map.signals import named, path_match
from replay_corpus import Session
from replay_corpus.base.git import GitError
from replay_corpus.base.secrets import mask_secrets

NO_BASE = "sessions whose starting commit is unknown or not in this clone"
_SYMBOLS_SHOWN = 12
_NAMED_WEIGHT = 3
# JSON may spend this many bytes on one character.
_WORST_BYTES = 12


def snapshot_at_start(index: Index, session: Session) -> Snapshot | None:
    try:
        return index.snapshot(session.base_commit) if session.base_commit else None
    except (InputError, GitError):
        return None


def most_relevant_first(
    judge: JudgeClient | None, index: Index, snapshot: Snapshot, task: str, paths: Sequence[str]
) -> list[str]:
    """Ties keep the order given. Neither judge is shown any history."""
    known = [path for path in paths if path in snapshot.files]
    if judge is None:
        query = frozenset(words(task))
        content = match_content(read_words(index, snapshot, known).packed, query)
        by_path, by_name = path_match(paths, query), named(paths, task)
        scores = {
            path: by_path.get(path, 0) + content.get(path, 0) + _NAMED_WEIGHT * by_name.get(path, 0)
            for path in paths
        }
    else:
        symbols = {
            path: ", ".join(each.name for each in outline.definitions[:_SYMBOLS_SHOWN])
            for path, outline in index.outlines(snapshot, known).items()
        }
        questions = {str(number): _question(path, symbols.get(path)) for number, path in enumerate(paths)}
        # Masked before it is cut, since half a secret is no longer recognised.
        answers = judge.ask({"task": mask_secrets(task)[: judge.max_state_bytes // _WORST_BYTES]}, questions)
        scores = {path: answers[str(number)].probabilities["yes"] for number, path in enumerate(paths)}
    return sorted(paths, key=lambda path: -scores[path])


def places_table(
    title: str, cases: Sequence[Case], baseline: str, sizes: Iterable[int], note: str = ""
) -> Table:
    """How often each order had the answer within its first so many. Each case has both `places` as a fact."""
    sizes = list(sizes)
    rows: list[Sequence[str | float]] = [
        (
            name,
            *(100 * sum(case.facts["places"][side] <= size for case in cases) / len(cases) for size in sizes),
        )
        for side, name in ((1, "the judge"), (0, baseline))
    ]
    return Table(title=title, columns=("order", *map(str, sizes)), rows=rows, note=note, curve=True)


def _question(path: str, symbols: str | None) -> YesNo:
    defines = f", which defines {symbols}" if symbols else ""
    return YesNo(f"Would a programmer doing the task need to open the file {path}{defines}?")
