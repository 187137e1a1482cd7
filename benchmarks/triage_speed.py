"""Check that deciding and masking take linear time, on messages built to make regular expressions backtrack.

Growth is the time for the whole message over the time for a tenth of it.
"""

import argparse
import time
from collections.abc import Callable

from agent_hooks.plugin import Failure
from replay_corpus.base.secrets import mask_secrets
from triage.corpus import tune_rows
from triage.rule.patterns import built_in
from triage.rule.rule import apply_rule

UNITS = [
    "plain words ", "a", "1", " ", "\n", " \n", "\\", '\\"', "[{", "<", "<html><script", "<html><!--", "&#", "aB",
    '"input":[', '"input":"x",', "input exceeds ", "limit 1 ", "  at x", '  File "', "http://", "://a:", "sk-",
    "token=", "eyJ", "key ", "bearer ", "-----BEGIN PRIVATE KEY-----", "上下文",
    "password: ", "password=$", 'password="', "key\n", "--password ", "mysql a ", "-", "ENV ", "max_tokens 1000 ",
    "context window ", "again in 1h", "memory ", "load ", "wait a ", "1-", "十",
]  # fmt: skip


def triage(message: str) -> object:
    return apply_rule(Failure(message=message), built_in(), None, 0.7)


def cpu_seconds(work: Callable[[str], object], message: str) -> float:
    started = time.process_time()
    work(message)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chars", type=int, default=1_000_000, help="the size of each message")
    most = parser.parse_args().chars
    print(f"first decision, which compiles every pattern: {cpu_seconds(triage, 'unheard of') * 1000:.0f} ms")
    messages = [row.failure.message for row in tune_rows()]
    for _ in range(2):  # the first round compiles what is left
        seconds = sum(cpu_seconds(triage, message) for message in messages)
    print(f"mean on real errors: {seconds / len(messages) * 1000:.2f} ms\n")
    print(f"{'message repeats':32} {'decide':>13} {'growth':>7} {'mask':>12} {'growth':>7}")
    mask_secrets(" ".join(UNITS))  # compiles the rules
    for unit in UNITS:
        cells = []
        for work in (triage, mask_secrets):
            small, large = (cpu_seconds(work, unit * (size // len(unit))) for size in (most // 10, most))
            cells.append(f"{large:10.2f} s {large / small:7.1f}")
        print(f"{unit!a:32} {' '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
