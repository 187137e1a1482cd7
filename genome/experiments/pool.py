"""`pool`: can a judge tell the files that a session will edit from random ones, by the first prompt alone?"""

import random
from collections.abc import Iterator

from agent_hooks.judge import JudgeError
from agent_hooks.plugin import Case, Runtime, Skip, Table, Tally
from agent_hooks.trial import plan_reason
from genome.experiments.relevance import NO_BASE, most_relevant_first, places_table, snapshot_at_start
from genome.index.index import open_index
from genome.map.inputs import load_inputs
from genome.map.ranking import rank_files
from replay_corpus import Session

POOL = 120


def score_session(runtime: Runtime, session: Session) -> Iterator[Case | Skip]:
    index = open_index(runtime.repo, runtime.cache_dir)
    snapshot = snapshot_at_start(index, session)
    if snapshot is None:
        yield Skip(NO_BASE)
        return
    centrality = rank_files(load_inputs(index, snapshot, runtime.settings("genome"))).scores_by("centrality")
    edited = [path for path in session.edited if path in centrality]
    if not edited or not session.prompt:
        yield Skip("sessions with no prompt, or that edited no existing file")
        return
    if len(centrality) < POOL or len(edited) >= POOL:
        yield Skip(f"sessions with too few other files to fill a pool of {POOL}")
        return
    chance = random.Random(session.id)
    pool = edited + chance.sample(sorted(centrality.keys() - set(edited)), POOL - len(edited))
    chance.shuffle(pool)  # ties keep this order, which must not give the answer away
    try:
        judged = most_relevant_first(runtime.judge("pool"), index, snapshot, session.prompt, pool)
    except JudgeError:
        yield Skip("sessions on which the judge failed")
        return
    central = sorted(pool, key=lambda path: -centrality[path])
    for path in edited:
        places = [order.index(path) + 1 for order in (central, judged)]
        yield Case(
            label=path,
            baseline=places[0] <= len(edited),
            hook=places[1] <= len(edited),
            apart=plan_reason(session.prompt_kind),
            facts={"places": places},
        )


def tables(tally: Tally) -> Iterator[Table]:
    if tally.cases:
        yield places_table(
            "Edited files among the first so many, %", tally.cases, "centrality", (1, 5, 10, 20, 40)
        )
