"""Each repository's model calls, tokens and dollars, counted with none of the product's code.

python benchmarks/corpus_count.py CLONES KEY [--logs FOLDER] [--json] [--bill]

It is the check on the readers and on the bill. Prices are read from genai-prices' data, and multiplied here.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from clones import export_logs, find_clone, read_key
from genai_prices.data import providers

_CLAUDE_FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_VENDORS = ("anthropic", "openai", "google")


class Call(NamedTuple):
    id: object
    """The same in every copy of the call."""
    model: str
    time: str | None
    tokens: list[int]
    """Uncached input, cache writes, cache reads and output."""
    written_for_an_hour: int = 0
    cost: float | None = None
    main_thread: bool = True


def claude_code(log: Path) -> Iterator[Call]:
    """One call for each record of a reply. The records of a reply share an id."""
    for outer in _records(log, b'"assistant"'):
        embedded = outer.get("type") == "progress"
        record = outer.get("data", {}).get("message") if embedded else outer
        if not isinstance(record, dict) or record.get("type") != "assistant":
            continue
        message, time = record["message"], record.get("timestamp")
        if message.get("model") == "<synthetic>":
            continue
        usage = message.get("usage") or {}
        id = message.get("id", "REDACTED")
        if "REDACTED" in id:
            id = (record.get("requestId"), *(usage.get(field) for field in _CLAUDE_FIELDS[:3]))
        extra = [
            each
            for each in usage.get("iterations") or ()
            if each["type"] in ("advisor_message", "compaction")
        ]
        for number, used in enumerate([usage, *extra]):
            yield Call(
                (id, number),
                used.get("model") or message.get("model", ""),
                time,
                [used.get(field) or 0 for field in _CLAUDE_FIELDS],
                (used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0,
                main_thread=not (embedded or number or record.get("isSidechain")),
            )


def codex(log: Path) -> Iterator[Call]:
    """The differences between Codex's running totals, whereas the reader adds up the usage of each call."""
    model, totals = "", [((0, 0, 0), "", None)]
    for record in _records(log, b'"token_count"', b'"turn_context"'):
        payload = record.get("payload", {})
        model = payload.get("model") or model
        if total := (payload.get("info") or {}).get("total_token_usage"):
            counts = (total["input_tokens"], total["cached_input_tokens"], total["output_tokens"])
            totals.append((counts, model, record["timestamp"]))
    for (before, _, _), (after, model, time) in pairwise(totals):
        if after != before:
            start = (0, 0, 0) if after < before else before  # the total starts again in a resumed session
            sent, cached, output = (new - old for old, new in zip(start, after, strict=True))
            yield Call((before, after), model, time, [sent - cached, 0, cached, output])


def gemini_cli(log: Path) -> Iterator[Call]:
    for message in json.loads(log.read_bytes())["messages"]:
        if used := Counter(message.get("tokens")):
            uncached, output = (
                used["input"] + used["tool"] - used["cached"],
                used["output"] + used["thoughts"],
            )
            tokens = [uncached, 0, used["cached"], output]
            yield Call(message["id"], message.get("model", ""), message["timestamp"], tokens)


def opencode(log: Path) -> Iterator[Call]:
    for info in (message["info"] for message in json.loads(log.read_bytes())["messages"]):
        if used := info.get("tokens"):
            tokens = [
                used["input"],
                used["cache"]["write"],
                used["cache"]["read"],
                used["output"] + used["reasoning"],
            ]
            time = datetime.fromtimestamp(info["time"]["created"] / 1000, UTC).isoformat()
            yield Call((time, *tokens), info["modelID"], time, tokens, cost=info.get("cost"))


READERS = {"claude-code": claude_code, "codex": codex, "gemini-cli": gemini_cli, "opencode": opencode}


def _records(log: Path, *words: bytes) -> Iterator[dict]:
    decoder = json.JSONDecoder()
    with log.open("rb") as file:
        for line in file:
            rest = line.decode(errors="replace").strip() if any(word in line for word in words) else ""
            with suppress(ValueError):
                while rest:  # a few lines hold two records
                    record, end = decoder.raw_decode(rest)
                    rest = rest[end:].lstrip()
                    yield record


def distinct(calls: Iterator[Call]) -> list[Call]:
    """Of the copies of each call, the one with the most output."""
    return list({call.id: call for call in sorted(calls, key=lambda call: call.tokens[3])}.values())


def main_thread(host: str, log: Path) -> list[int]:
    """The steps of one log's main thread, and then its four counts of tokens."""
    calls = distinct(call for call in READERS[host](log) if call.main_thread)
    return [len(calls), *(sum(call.tokens[column] for call in calls) for column in range(4))]


@cache
def _listed_model(name: str):
    models = (model for provider in providers if provider.id in _VENDORS for model in provider.models)
    return next((model for model in models if model.is_match(name)), None)


def dollars(call: Call) -> float | None:
    """None for a model that has no list price."""
    if call.cost:
        return call.cost
    if (model := _listed_model(call.model)) is None:
        return None
    prices = vars(model.get_prices(datetime.fromisoformat(call.time) if call.time else datetime.now(UTC)))
    uncached, written, read, output = call.tokens

    def rate(*names: str) -> float:
        price = next(prices[name] for name in names if prices.get(name) is not None)
        passed = [
            tier.price for tier in getattr(price, "tiers", ()) if uncached + written + read > tier.start
        ]
        return float(passed[-1] if passed else getattr(price, "base", price)) / 1e6

    hour = min(call.written_for_an_hour, written)
    return (
        uncached * rate("input_mtok")
        + (written - hour) * rate("cache_write_mtok", "input_mtok")
        + hour * rate("cache_write_1h_mtok", "cache_write_mtok", "input_mtok")
        + read * rate("cache_read_mtok", "input_mtok")
        + output * rate("output_mtok")
    )


def count(sessions: list[dict], logs: Path) -> dict[str, float]:
    calls = distinct(
        call for one in sessions for call in READERS[one["host"]](logs / f"{one['session_id']}.jsonl")
    )
    priced = [(sum(call.tokens), dollars(call)) for call in calls]
    return {
        "calls": len(calls),
        "tokens": sum(tokens for tokens, _ in priced),
        "unpriced_tokens": sum(tokens for tokens, price in priced if price is None),
        "dollars": round(sum(price or 0 for _, price in priced), 2),
    }


def compare_bill(counts: dict[str, float], clone: Path, logs: Path) -> dict[str, float]:
    """The bill that `replay-eval` gives for the same logs, and by how much it and its parts are off."""
    command = ["replay-eval", logs, "--repo", clone, "--hook", "triage-classifier", "--json", "--jobs", "1"]
    bill = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["bill"]
    sums = (sum(bill[split].values()) for split in ("parts", "by_model", "by_month"))
    return {
        "bill": round(bill["dollars"], 2),
        "off_percent": round(100 * (bill["dollars"] / counts["dollars"] - 1), 2),
        "sums_off_dollars": round(max(abs(each - bill["dollars"]) for each in sums), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("key", type=Path)
    parser.add_argument("--logs", type=Path, help="where exported logs are kept between runs")
    parser.add_argument("--json", action="store_true", help="print one object for each repository")
    parser.add_argument(
        "--bill", action="store_true", help="compare with replay-eval, which leaves a receipt"
    )
    arguments = parser.parse_args()
    if not arguments.json:
        columns = ["Calls", "Tokens", "Unpriced tokens", "Dollars"]
        columns += ["The bill", "Off, %", "Its sums off, $"] if arguments.bill else []
        print(f"| Repository | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for repo, sessions in read_key(arguments.key).items():
        if clone := find_clone(arguments.clones, repo):
            with tempfile.TemporaryDirectory() as scratch:
                folder = (arguments.logs or Path(scratch)) / repo.replace("/", "+")
                counts = count(sessions, export_logs(clone, sessions, folder))
                counts |= compare_bill(counts, clone, folder) if arguments.bill else {}
            row = f"| {repo} | {' | '.join(f'{value:,}' for value in counts.values())} |"
            print(json.dumps({"repo": repo, **counts}) if arguments.json else row, flush=True)


if __name__ == "__main__":
    main()
