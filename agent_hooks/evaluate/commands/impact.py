"""`agent-hooks impact`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent_hooks.base.errors import InputError
from agent_hooks.base.files import write_atomic
from agent_hooks.base.options import JsonOption, RepoOption
from agent_hooks.base.terminal import printable
from agent_hooks.gate.gate import Gate
from agent_hooks.gate.verdicts import save_verdict
from agent_hooks.runtime import open_gate

if TYPE_CHECKING:
    from agent_hooks.evaluate.impact.summary import HookImpact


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

    from agent_hooks.evaluate.impact.before_and_since import before_and_since
    from agent_hooks.evaluate.impact.counts import merged, read_exports, split_exports
    from agent_hooks.evaluate.impact.joining import count_sessions
    from agent_hooks.evaluate.impact.summary import summarize
    from agent_hooks.evaluate.report import impact as words

    gate = open_gate(repo)
    exports, own_logs = split_exports(logs or ())
    sessions = list(read_exports(exports))
    if exports and not (sessions or own_logs):
        raise InputError("the exported files hold no session that could be read")
    if own_logs or not exports:
        sessions += count_sessions(gate, own_logs)
    setting_size = [
        hook.name for hook in gate.hooks if "compact" in hook.offers and (own_logs or not exports)
    ]
    periods = {name: found for name in setting_size if (found := before_and_since(gate, name, own_logs))}
    result = summarize(merged(sessions), also=list(periods))
    for name, found in periods.items():
        result.hooks[name].compaction = found
    for name, hook in result.hooks.items():
        # Exports do not say which repository they are from, so they count only for a hook enabled in this one.
        if name in gate.catalog and (not exports or gate.status(name).enabled):
            _save_verdict(gate, name, hook)
    if html:
        from agent_hooks.evaluate.report.page import render

        page = render("impact.html", impact=result, words=words, repository=gate.repo.home.name)
        write_atomic(html, page.encode())
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(result)).decode())
    else:
        print("\n".join(words.impact_lines(result)).rstrip())


def _save_verdict(gate: Gate, name: str, hook: "HookImpact") -> None:
    """Turn the hook off if it was found worse, and say so."""
    from agent_hooks.base.transaction import one_at_a_time
    from agent_hooks.compaction.apply import update_sizes

    worse = [key for key, measure in hook.measures.items() if measure.verdict == "worse"]
    compared = max(measure.sessions_on + measure.sessions_off for measure in hook.measures.values())
    try:
        save_verdict(gate.repo, name, worse, compared)
    except OSError as error:
        print(f"warning: the verdict on {name} could not be saved: {error.strerror}", file=sys.stderr)
    if (status := gate.status(name)).enabled and status.worse:
        print(printable(f"{name} is now off: {status.cause}. {status.next_step}"), file=sys.stderr)
        with one_at_a_time():
            for line in update_sizes(gate):
                print(printable(line), file=sys.stderr)


def export_counts(file: Path, logs: list[Path], repo: Path | None) -> None:
    """`sessions --export`. The sessions of an earlier export in `file` are kept."""
    from agent_hooks.base.terminal import one_line
    from agent_hooks.evaluate.impact.counts import encode_export, is_export, merged, read_export
    from agent_hooks.evaluate.impact.joining import count_sessions

    is_stdout = str(file) == "-"
    earlier = []
    if not is_stdout and (file.is_dir() or (file.is_file() and file.stat().st_size)):
        if not is_export(file):
            raise InputError(
                f"--export takes the file to write, and {file} exists and is not an earlier export"
            )
        try:
            earlier = read_export(file)
        except ValueError as error:
            raise InputError(
                f"{file} is damaged ({error}), and was left as it is: name another file"
            ) from None
    sessions = count_sessions(open_gate(repo), logs)
    if is_stdout:
        print(encode_export(sessions).decode(), end="")
    else:
        if not all(session.is_session for session in sessions):  # these count the same calls again
            earlier = [session for session in earlier if session.is_session]
        sessions = merged([*earlier, *sessions])
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(file, encode_export(sessions), mode=0o644)
        count = sum(session.is_session for session in sessions)
        print(one_line(f"Wrote {file}. Sessions in which a hook was on or held out: {count:,}."))
