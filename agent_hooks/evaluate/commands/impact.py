"""`agent-hooks impact`."""

from pathlib import Path
from typing import Annotated

import typer

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import write_atomic
from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.gate.gate import Gate
from agent_hooks.runtime import open_gate


def impact(
    logs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[LOGS]...",
            help="Logs, or files from `sessions --export`, or folders of either. Default: the agents' usual places.",
        ),
    ] = None,
    repo: RepoOption = None,
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Also write it as a page.")
    ] = None,
) -> None:
    """Show whether each hook was used in your sessions and, if it has a holdout, whether it helped.

    Example: agent-hooks impact --html impact.html
    """
    import msgspec

    from agent_hooks.evaluate.impact.counts import merged, read_export, split_exports
    from agent_hooks.evaluate.impact.joining import count_sessions
    from agent_hooks.evaluate.impact.summary import summarize
    from agent_hooks.evaluate.impact.verdicts import save_worse
    from agent_hooks.evaluate.report import impact as words

    gate = open_gate(repo)
    exports, own_logs = split_exports(logs or ())
    sessions = [session for file in exports for session in read_export(file)]
    if exports and not (sessions or own_logs):
        raise InputError("the exported files hold no session that could be read")
    if own_logs or not exports:
        sessions += count_sessions(gate, own_logs)
    result = summarize(merged(sessions))
    worse = {
        name: [key for key, measure in hook.measures.items() if measure.verdict == "worse"]
        for name, hook in result.hooks.items()
        if any(measure.interval or measure.verdict != "unclear" for measure in hook.measures.values())
    }
    # Exports do not say which repository they are from, so they count only for a hook that runs in this one.
    save_worse(
        gate.repo, {name: keys for name, keys in worse.items() if not exports or _runs_here(gate, name)}
    )
    if html:
        from agent_hooks.evaluate.report.page import render

        page = render("impact.html", impact=result, words=words, repository=gate.repo.home.name)
        write_atomic(html, page.encode())
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(result)).decode())
    else:
        print("\n".join(words.impact_lines(result)).rstrip())


def _runs_here(gate: Gate, name: str) -> bool:
    return name in gate.catalog and gate.is_active(name)


def export_counts(file: Path, logs: list[Path], repo: Path | None) -> None:
    """`sessions --export`."""
    from agent_hooks.base.terminal import one_line
    from agent_hooks.evaluate.impact.counts import encode_export, is_export
    from agent_hooks.evaluate.impact.joining import count_sessions

    if file.is_dir() or (file.is_file() and file.stat().st_size and not is_export(file)):
        raise InputError(f"--export takes the file to write, and {file} exists and is not an earlier export")
    sessions = count_sessions(open_gate(repo), logs)
    if str(file) == "-":
        print(encode_export(sessions).decode(), end="")
    else:
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(file, encode_export(sessions), mode=0o644)
        count = sum(session.is_session for session in sessions)
        print(one_line(f"Wrote {file}. Sessions in which a hook was on or held out: {count:,}."))
