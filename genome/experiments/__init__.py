"""Two ideas for letting a judge pick files. They are scored, and cannot be enabled."""

from collections.abc import Sequence

from agent_hooks.plugin import Experiment, Trial, hookimpl, lazy


@hookimpl
def experiments() -> Sequence[Experiment]:
    rerank = Trial(
        case="A recorded search that listed several files, one of which the turn went on to read: is the first "
        "file such a one?",
        baseline="the search's own order",
        score_session=lazy("genome.experiments.grep_rerank:score_session"),
        tables=lazy("genome.experiments.grep_rerank:tables"),
    )
    pool = Trial(
        case="A file that a session edited, hidden among 120 with random decoys. As many files are picked as were "
        "edited: is it one of them?",
        baseline="centrality alone",
        score_session=lazy("genome.experiments.pool:score_session"),
        tables=lazy("genome.experiments.pool:tables"),
    )
    return [
        Experiment(
            name="grep-rerank", summary="Let a judge reorder the files that a search found.", trial=rerank
        ),
        Experiment(
            name="pool", summary="Let a judge pick the files to edit from the prompt alone.", trial=pool
        ),
    ]
