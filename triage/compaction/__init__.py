"""`triage-compaction`: the prompt size at which an agent should compact, found by simulating past sessions."""

HOOK = "triage-compaction"
LOWEST_CHOSEN_SIZE = 160_000
"""Below this an agent compacts so often that what its summaries forget, which logs cannot show, may matter most."""
