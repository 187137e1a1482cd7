"""The size that the hook asks agents to compact at."""

from agent_hooks.plugin import Runtime
from triage.compaction import HOOK

_UNSCORED_SIZE = 200_000
"""For a hook that was forced on with no size set, and that has not passed a trial."""


def compact_at(runtime: Runtime) -> int:
    return runtime.settings(HOOK)["tokens"] or runtime.chosen_size(HOOK) or _UNSCORED_SIZE
