"""Score hooks and experiments on a folder of clones that carry Entire's logs branch, each alone and all pooled.

    python benchmarks/public_replay.py CLONES --json report.json
    python benchmarks/public_replay.py CLONES --score pool --score grep-rerank

It leaves no receipts. Results are cached as those of `replay-eval` are.
"""

import argparse
import json
from pathlib import Path

from agent_hooks.base.repo import find_repo
from agent_hooks.evaluate.replay.harness import ReplayOptions
from agent_hooks.evaluate.replay.report import as_json
from agent_hooks.evaluate.replay.run import run_replay
from agent_hooks.evaluate.report.page import render_page
from agent_hooks.evaluate.report.scorecard import print_scorecard
from agent_hooks.gate.gate import Gate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument(
        "--score", action="append", metavar="NAME", help="a hook or an experiment; default: all hooks"
    )
    parser.add_argument("--html", type=Path)
    parser.add_argument("--json", type=Path)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()

    folders = [
        each / "repo" if (each / "repo").is_dir() else each for each in sorted(options.clones.iterdir())
    ]
    gates = [Gate(repo) for repo in map(find_repo, filter(Path.is_dir, folders)) if repo.git_dir]
    names = options.score or [entry.name for entry in gates[0].hooks]
    request = ReplayOptions(names=names, named=True, leaves_receipts=False, by_size=bool(options.html))
    report = run_replay(gates, request, pooled=True, jobs=options.jobs)
    print_scorecard(report, details=True)
    if options.json:
        options.json.write_text(json.dumps(as_json(report), indent=2), encoding="utf-8")
    if options.html:
        options.html.write_text(render_page(report), encoding="utf-8")


if __name__ == "__main__":
    main()
