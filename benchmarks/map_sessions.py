"""The map's trial and account on public agent sessions, for each repository in a folder of clones.

python benchmarks/map_sessions.py CLONES [--key KEY] [--logs FOLDER]

With a key, the repositories and logs are the key's. Without one, every clone's logs are read from its
`entire/checkpoints/v1` branch.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

from clones import export_logs, find_clone, read_key

from agent_hooks.base.dirs import cache_dir
from agent_hooks.evaluate.replay import scoring
from agent_hooks.evaluate.replay.account import MAIN
from agent_hooks.evaluate.replay.bill import Spending, token_sizes
from agent_hooks.evaluate.replay.outcomes import Outcome
from agent_hooks.evaluate.replay.scorer import Scorer, Subjects
from agent_hooks.evaluate.replay.worth import Worth, worth
from agent_hooks.evaluate.report import views, wording
from agent_hooks.plugin import Bar, Case, Runtime, Table
from genome.index.index import open_index
from genome.map.map import rank_repository
from genome.trial import CUT, EDITED, OPENED, SIZES, coverage, first_four
from replay_corpus import read_corpus

LARGE_FILES = 800
POOLED = "Pooled"
NO_PROMPT = "no prompt"
SIGNALS = ("blend", NO_PROMPT, "churn", "raw churn", "size", "centrality")
SCORE_COLUMNS = ("cases", "centrality", "churn", "brief map", "fixes", "breaks")


def corpora(clones: Path, key: Path | None, logs: Path) -> Iterator[tuple[str, Path, list[Path]]]:
    if key is None:
        for folder in sorted(filter(Path.is_dir, clones.iterdir())):
            yield folder.name, folder / "repo" if (folder / "repo/HEAD").is_file() else folder, []
        return
    for repo, sessions in read_key(key).items():
        if clone := find_clone(clones, repo):
            yield repo, clone, [export_logs(clone, sessions, logs / repo.replace("/", "+"))]


def replay(clone: Path, logs: list[Path], scratch: Path, spendings: list[Spending]) -> Outcome:
    """Adds each session's spending to the list."""
    runtime = Runtime.open(clone)
    scorer = Scorer(Subjects(runtime.gate, scratch, by_size=True))
    total = Outcome()
    for session in read_corpus(clone, logs, cache=cache_dir() / "corpus"):
        scored = scorer.score(session, ["genome"])
        outcome = scored.outcomes["genome"]
        spendings.append(scored.spending)
        if outcome.faults:
            raise SystemExit(outcome.faults[0])
        if cases := outcome.tally().cases:
            total.cases += with_no_prompt(runtime, session.base_commit, cases)
        total.accounts += outcome.accounts
    return total


def with_no_prompt(runtime: Runtime, commit: str | None, cases: Sequence[Case]) -> list[Case]:
    """The cases, each with its file's place in the ranking with no prompt."""
    index = open_index(runtime.repo, runtime.cache_dir)
    ranking = rank_repository(index, runtime.settings("genome"), "", commit)
    places = {path: place for place, path in enumerate(ranking.order, 1)}
    return [replace(case, facts={**case.facts, NO_PROMPT: places.get(case.label)}) for case in cases]


def worth_of(outcome: Outcome, spendings: Sequence[Spending]) -> Worth:
    return worth(outcome.accounts, sum(each.steps.finds for each in spendings), token_sizes(spendings))


def score_cells(cases: Sequence[Case]) -> tuple:
    result, churn = scoring.score(cases), scoring.control_scores(cases)["churn alone"]
    return result.cases, result.baseline, churn, result.score, result.fixes, result.breaks


def verdict(cases: Sequence[Case], account: Worth) -> str:
    """As the gate decides, with the reasons that are not the bar's."""
    reasons = [lead.name for lead in scoring.controls_ahead(cases, {})] + ["cost"] * account.fails
    return f"fail: {', '.join(reasons)}" if reasons else scoring.verdict(scoring.score(cases), Bar())


def account_cells(account: Worth) -> tuple:
    main = account.parts[MAIN]
    return main.chances, 100 * main.hits / max(main.chances, 1), account.break_even or "-"


def edited_cases(outcome: Outcome) -> list[Case]:
    return [case for case in outcome.cases if case.kind == EDITED]


def tables(outcomes: dict[str, Outcome], accounts: dict[str, Worth]) -> Iterator[Table]:
    yield Table(
        title="Repository",
        columns=("", *SCORE_COLUMNS, "first four", "finds", "named", "break-even", "verdict"),
        rows=[
            (
                name,
                *score_cells(each.cases),
                first_four(edited_cases(each)),
                *account_cells(accounts[name]),
                verdict(each.cases, accounts[name]),
            )
            for name, each in outcomes.items()
        ],
    )
    pooled, account = outcomes[POOLED], accounts[POOLED]
    edited = edited_cases(pooled)
    large = [case for case in edited if case.facts["files"] >= LARGE_FILES]
    groups = {EDITED: edited, f"{EDITED}, from {LARGE_FILES} files up": large}
    kinds = groups | {OPENED: [case for case in pooled.cases if case.kind == OPENED]}
    yield Table(
        title="Kind of case",
        columns=("", *SCORE_COLUMNS),
        rows=[(name, *score_cells(cases)) for name, cases in kinds.items() if cases],
    )
    yield from filter(None, (views.parts_table(account), views.sizes_table(account)))
    for name, cases in groups.items():
        if cases:
            yield Table(
                title=f"The full map: {name}",
                columns=("", "cut", *map(str, SIZES)),
                rows=[(each, *(coverage(cases, each, size) for size in (None, *SIZES))) for each in SIGNALS],
            )


def print_table(table: Table) -> None:
    print(f"\n| {' | '.join((table.title, *table.columns[1:]))} |\n|---{'|--:' * (len(table.columns) - 1)}|")
    for row in table.rows:
        print(f"| {' | '.join(map(wording.cell, row))} |")


def print_margins(pooled: Outcome, account: Worth) -> None:
    print(
        f"\n{account.sessions} sessions, {account.steps} steps: ceiling {account.ceiling}, cost {account.cost}"
    )
    print(f"In dollars: ceiling {account.ceiling_dollars}, cost {account.cost_dollars}")
    churn, sessions = first_four(edited_cases(pooled), "churn"), {case.group for case in edited_cases(pooled)}
    print(f"The first four by churn alone: {churn:.1f}% of {len(sessions)} sessions")
    print(f"Break-even: {account.break_even} {account.interval}")
    if large := [case for case in pooled.cases if case.kind == EDITED and case.facts["files"] >= LARGE_FILES]:
        margin = scoring.score([replace(case, baseline=case.controls["churn alone"]) for case in large])
        print(f"From {LARGE_FILES} files up, the brief map against churn alone: {wording.gain_line(margin)}")
        kept = {case.group: case.facts["core kept"] for case in large}.values()
        print(f"Most central files in the top {CUT}: mean {mean(kept):.1f}, least {min(kept)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--key", type=Path)
    parser.add_argument("--logs", type=Path, help="where exported logs are kept between runs")
    arguments = parser.parse_args()
    outcomes, pooled = {}, Outcome()
    spendings: dict[str, list[Spending]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, clone, logs in corpora(arguments.clones, arguments.key, arguments.logs or Path(scratch)):
            if (outcome := replay(clone, logs, Path(scratch), spendings.setdefault(name, []))).cases:
                outcomes[name] = outcome
                pooled.add(outcome)
    if not outcomes:
        parser.error(f"no session in {arguments.clones} gave a case")
    outcomes[POOLED], spendings[POOLED] = pooled, [each for some in spendings.values() for each in some]
    accounts = {name: worth_of(each, spendings[name]) for name, each in outcomes.items()}
    for table in tables(outcomes, accounts):
        print_table(table)
    print_margins(pooled, accounts[POOLED])


if __name__ == "__main__":
    main()
