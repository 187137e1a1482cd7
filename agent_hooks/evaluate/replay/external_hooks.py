"""What `--context-file`, `--context-command` and `--search-command` score: a text or a command that is not a plugin."""

import json
from dataclasses import dataclass
from typing import Literal

from agent_hooks.base.errors import InputError
from agent_hooks.evaluate.replay.external_command import MAX_OUTPUT_BYTES, CommandError, run_command
from agent_hooks.evaluate.replay.session_start import SessionStart
from agent_hooks.gate.gate import Gate
from agent_hooks.plugin import Event, Hook
from agent_hooks.plugin_loader import load_hook
from agent_hooks.runtime import Runtime
from agent_hooks.trial import SearchQuery, SearchResult, Trial
from replay_corpus.base.git import GitError

NAME = "outside"
# A command that fails this often before it has worked once is broken, and the run stops.
_TRIES = 3
_REPLY_FIELDS = {"hookSpecificOutput", "continue", "decision", "suppressOutput", "systemMessage"}


@dataclass(frozen=True)
class Outside:
    option: Literal["--context-file", "--context-command", "--search-command"]
    value: str
    """The file's text, or the shell line."""
    seconds: float = 30
    file: str = ""
    """The name of the file, for `--context-file`."""

    @property
    def searches(self) -> bool:
        return self.option == "--search-command"

    def as_hook(self, gate: Gate) -> Hook:
        """A hook with the cases of the first installed trial that can score such a thing."""
        for hook in map(load_hook, gate.hooks):
            if hook.trial.score_search if self.searches else hook.trial.score_context:
                subject = "output" if self.searches else "text"
                trial = Trial(
                    case=f"The cases of {hook.name}, scored on the files and lines that the {subject} names.",
                    cases_name=hook.trial.cases_name,
                    baseline=hook.trial.baseline,
                    bar=hook.trial.bar,
                    previews=hook.trial.previews,
                    score_context=hook.trial.score_context,
                    score_search=hook.trial.score_search,
                )
                return Hook(name=NAME, summary=f"The {subject} of {self.option}.", trial=trial)
        raise InputError(f"no installed hook has a trial that can score {self.option}")


class OutsideCalls:
    """Asks the text or the command, in one process. A call that fails gives nothing, as it would live."""

    def __init__(self, outside: Outside, runtime: Runtime, start: SessionStart) -> None:
        self._outside = outside
        self._runtime = runtime
        self._start = start
        self._has_worked = False
        self._failed = 0
        self.failures: list[str] = []
        """The causes since this was last cleared."""

    def text_for(self, event: Event) -> str | None:
        """Subagents and compactions are sent as prompts, since that is the event that such a script is written for."""
        if self._outside.option == "--context-file":
            return self._outside.value
        fields = {"hook_event_name": "UserPromptSubmit", "session_id": event.session, "prompt": event.prompt}
        fields |= {"agent_id": event.agent} if event.agent else {}
        output = self._run(json.dumps(fields | {"cwd": str(self._start.checkout_root)}), {}, statuses=(0,))
        return _context_in(output).strip() or None

    def search(self, question: SearchQuery) -> SearchResult:
        variables = {
            "SEARCH_QUESTION": question.text,
            "SEARCH_PATTERNS": "\n".join(question.patterns),
            "SEARCH_PATHS": "\n".join(question.paths),
        }
        output = self._run(question.text, variables, statuses=(0, 1))  # grep exits with 1 for no match
        return SearchResult(lines=self._start.names.lines_in(output), size=len(output))

    def _run(self, stdin: str, variables: dict[str, str], statuses: tuple[int, ...]) -> str:
        option, command, seconds = self._outside.option, self._outside.value, self._outside.seconds
        try:
            folder = self._start.on_disk().root
            output, is_cut = run_command(command, folder, f"{stdin}\n", variables, seconds, statuses)
        except (CommandError, GitError, OSError) as error:
            self._failed += 1
            if self._failed >= _TRIES and not self._has_worked:
                raise InputError(
                    f"{option} failed on its first {_TRIES} runs: {error}. "
                    "It runs in a checkout of a past commit, so name your own files by absolute path"
                ) from None
            self.failures.append(f"{option}: {error}")
            return ""
        self._has_worked = True
        if is_cut:
            self._runtime.warn(f"{option} was stopped at {MAX_OUTPUT_BYTES:,} bytes of output")
        return output


def _context_in(output: str) -> str:
    """The text in a Claude Code hook's reply, or else the output itself."""
    try:
        reply = json.loads(output)
    except (ValueError, RecursionError):
        return output
    match reply:
        case {"hookSpecificOutput": {"additionalContext": str(text)}}:
            return text
        case dict() if not reply or reply.keys() & _REPLY_FIELDS:
            return ""
    return output
