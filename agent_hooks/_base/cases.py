"""Rules about cases that every trial shares."""


def plan_reason(prompt_kind: str) -> str:
    """Why a case with this kind of prompt is reported apart and never counted, or "" if it counts."""
    return "the prompt is an agent's plan, which names the files" if prompt_kind == "plan" else ""
