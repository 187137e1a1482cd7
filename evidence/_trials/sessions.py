"""The trial on sessions: would a packet for the prompt have led to a file that the turn went on to edit?"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from agent_hooks._base.cases import plan_reason
from agent_hooks._base.git import find_commit
from agent_hooks.plugin import Case, Runtime, Skip, Table, Tally
from evidence._judges.choosing import chosen_judge
from evidence._lecter import MAX_QUESTION_CHARS, NO_TIME_LIMITS, Lecter
from evidence._search.recent import RecentWork, as_commit
from evidence._trials.baseline import bm25_citations
from evidence._values import Citation
from replay_corpus import Session, Turn

MIN_PROMPT_CHARS = 40
FIRST_FILES = 8
_COMMITS = re.compile(r"\bgit\b[^\n;&|]{0,200}?\scommit\b")


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
    """Every turn is searched at the session's base commit. Of earlier turns it knows only what they edited."""
    asked = []
    for number, turn in enumerate(session.turns):
        if turn.prompt_kind not in ("typed", "plan") or len(turn.prompt) < MIN_PROMPT_CHARS:
            yield Skip(f"prompts that were not typed, or were under {MIN_PROMPT_CHARS} characters")
        elif not (turn.edited or turn.read):
            yield Skip("turns that opened no existing file")
        else:
            asked.append(number)
    if asked and not (session.base_commit and find_commit(runtime.repo.root, session.base_commit)):
        yield Skip("turns whose session's starting commit is unknown, or not in this clone", len(asked))
    elif asked:
        lecter = Lecter(runtime, NO_TIME_LIMITS, at=session.base_commit)
        yield from (_score_turn(runtime, lecter, session.turns[n], session.turns[:n]) for n in asked)


def _score_turn(runtime: Runtime, lecter: Lecter, turn: Turn, earlier: Sequence[Turn]) -> Case | Skip:
    files = lecter.snapshot.files
    wanted = [path for path in turn.edited if path in files] or [path for path in turn.read if path in files]
    if not wanted:
        return Skip("turns that opened no existing file")
    question = turn.prompt[:MAX_QUESTION_CHARS]
    in_hand, *committed = _work_so_far(earlier)
    recent = RecentWork(lecter.discovery.corpus, [*map(as_commit, committed), *lecter.commits], in_hand)
    judge = chosen_judge(runtime)
    packet = lecter.ask(question, judge, recent).packet
    if judge and packet.judge != judge.name:
        return Skip("turns on which the judge failed")
    return Case(
        label=", ".join(wanted[:3]) + (f" and {len(wanted) - 3} more" if len(wanted) > 3 else ""),
        baseline=_holds(bm25_citations(lecter, question, lecter.budgets.candidates), wanted),
        hook=_holds(packet.citations, wanted),
        prompt=turn.prompt,
        apart=plan_reason(turn.prompt_kind),
        facts={"after_edits": bool(in_hand or committed)},
    )


def _work_so_far(turns: Sequence[Turn]) -> list[list[str]]:
    """What git would show a live Lecter by now: the uncommitted files, then each new commit's, newest first."""
    work: list[set[str]] = [set()]
    for call in (call for turn in turns for call in turn.calls):
        work[-1].update(call.edits)
        if work[-1] and not (call.failed or call.edits) and _COMMITS.search(str(call.input)):
            work.append(set())
    return [sorted(paths) for paths in reversed(work)]


def _holds(citations: Sequence[Citation], wanted: Sequence[str]) -> bool:
    first = list(dict.fromkeys(citation.path for citation in citations))[:FIRST_FILES]
    return not set(first).isdisjoint(wanted)


def tables(tally: Tally) -> Iterator[Table]:
    groups = defaultdict(list)
    for case in tally.cases:
        groups["after the session's first edit" if case.facts["after_edits"] else "before any edit"].append(
            case
        )
    if groups:
        yield Table(
            title="By the prompt's place in its session",
            columns=("prompt", "cases", "BM25, %", "Lecter, %"),
            rows=[
                (
                    name,
                    len(cases),
                    100 * sum(case.baseline for case in cases) / len(cases),
                    100 * sum(case.hook for case in cases) / len(cases),
                )
                for name, cases in sorted(groups.items(), reverse=True)
            ],
            note="Live, Lecter sees which files are uncommitted or just committed. "
            "In a replay, the edits of earlier turns stand in for that.",
        )
