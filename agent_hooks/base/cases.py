"""Rules on what counts as a person's own task, which the harness and the hooks share."""

import re

BOT_AUTHOR = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions", re.IGNORECASE)
"""Is found in the name of a commit's author if that is a bot."""


def plan_reason(prompt_kind: str) -> str:
    """Why a case with this kind of prompt is reported apart and never counted, or "" if it counts."""
    return "the prompt is an agent's plan, which names the files" if prompt_kind == "plan" else ""
