"""How well what is read from public logs agrees with an answer key made by a separate extractor, and with a
separate count of steps and tokens.

python benchmarks/corpus_agreement.py CLONES KEY [--logs FOLDER] [--cache FOLDER] [--entire]
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

from clones import export_logs, find_clone, read_key
from corpus_count import main_thread
from msgspec.structs import astuple

from replay_corpus import Corpus, Session, Usage, finds, read_corpus, search_runs, total_usage

TOLERANCE = 0.05


def tally(corpus: Corpus, key: list[dict], logs: Path) -> Counter[str]:
    """Counts over the key's sessions. One that was not read misses all of its files."""
    summaries = {summary.id: summary for summary in corpus.summaries}
    counts = Counter(sessions=len(key), extra=len(summaries.keys() - {row["session_id"] for row in key}))
    for row in key:
        counts.update({f"{field} key": len(row[field]) for field in ("edited", "read")})
        if (summary := summaries.get(row["session_id"])) is None:
            continue
        session = corpus.load(summary)
        for field in ("edited", "read"):
            ours = set(getattr(session, field))
            counts.update({f"{field} ours": len(ours), f"{field} both": len(ours & set(row[field]))})
        counts.update(
            found=1,
            kind=int(session.prompt_kind == (row["prompt_kind"] or "none")),
            calls=int(summary.tool_calls == row["tool_calls"]),
            base=int(session.base_commit == row["base_commit"]),
        )
        if session.host in ("claude-code", "codex"):
            counts += tally_steps(session, main_thread(session.host, logs / f"{row['session_id']}.jsonl"))
    return counts


def tally_steps(session: Session, expected: list[int]) -> Counter[str]:
    """Tokens agree only if each of their four kinds does."""
    steps = session.steps
    ours = [len(steps), *astuple(total_usage(steps) or Usage())[:4]]
    close = [abs(got - wanted) <= TOLERANCE * wanted for got, wanted in zip(ours, expected, strict=True)]
    return Counter(
        counted=1,
        steps_agree=int(close[0]),
        tokens_agree=int(all(close[1:])),
        steps=len(steps),
        exploring=sum(step.exploring for step in steps),
        finds=len(finds(steps)),
        in_runs=sum(map(len, search_runs(steps))),
    )


def print_row(name: str, counts: Counter[str]) -> None:
    ratios = [
        (f"{field} both", f"{field} {side}") for field in ("edited", "read") for side in ("key", "ours")
    ]
    ratios += [(field, "sessions") for field in ("kind", "calls", "base")]
    shares = " | ".join(f"{100 * counts[part] / max(counts[whole], 1):.1f}" for part, whole in ratios)
    print(f"| {name} | {counts['found']}/{counts['sessions']} | {counts['extra']} | {shares} |", flush=True)


def print_steps(name: str, counts: Counter[str]) -> None:
    agree = [
        f"{100 * counts[part] / max(counts['counted'], 1):.1f}" for part in ("steps_agree", "tokens_agree")
    ]
    shares = [
        f"{100 * counts[part] / max(counts['steps'], 1):.1f}" for part in ("exploring", "finds", "in_runs")
    ]
    print(
        f"| {name} | {counts['counted']} | {' | '.join(agree)} | {counts['steps']:,} | {' | '.join(shares)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("key", type=Path)
    parser.add_argument("--logs", type=Path, help="where exported logs are kept between runs")
    parser.add_argument("--cache", type=Path, help="where parsed logs are kept between runs")
    parser.add_argument(
        "--entire", action="store_true", help="read Entire's checkpoints, not the exported logs"
    )
    arguments = parser.parse_args()
    print("| Repository | Found | Not in key | Edited recall | precision | Read recall | precision ", end="")
    print("| Prompt kind | Call count | Base commit |\n|---" + "|--:" * 9 + "|")
    results = {}
    for repo, key in read_key(arguments.key).items():
        if (clone := find_clone(arguments.clones, repo)) is None:
            print(f"| {repo} | no clone |")
            continue
        with tempfile.TemporaryDirectory() as scratch:
            logs = export_logs(clone, key, (arguments.logs or Path(scratch)) / repo.replace("/", "+"))
            corpus = read_corpus(
                clone, [] if arguments.entire else [logs], cache=arguments.cache or Path(scratch, "cache")
            )
            results[repo] = tally(corpus, key, logs)
        print_row(repo, results[repo])
    results["All"] = sum(results.values(), Counter())
    print_row("All", results["All"])
    print(
        "\n| Repository | Sessions | Steps agree | Tokens agree | Steps | Exploring | Finds | In search runs |"
    )
    print("|---" + "|--:" * 7 + "|")
    for repo, counts in results.items():
        print_steps(repo, counts)


if __name__ == "__main__":
    main()
