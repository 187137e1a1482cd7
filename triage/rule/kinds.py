"""The ten kinds of failure, and the action that each calls for."""

from typing import Literal, NamedTuple

Action = Literal["retry", "shrink", "end"]
ACTIONS: tuple[Action, ...] = ("retry", "shrink", "end")


class Kind(NamedTuple):
    action: Action
    meaning: str
    """What a hosted judge is told. Changing it makes recorded answers miss."""


KINDS = {
    "context_overflow": Kind(
        "shrink",
        "A shorter conversation would pass: the request is over the context window, a byte or character cap, "
        "or a whole minute's token allowance.",
    ),
    "rate_limit": Kind(
        "retry", "A per-second, per-minute or concurrency limit, even if it speaks of tokens or of quota."
    ),
    "overloaded": Kind("retry", "The service is busy, at capacity or still loading."),
    "server_error": Kind(
        "retry", "A passing fault on the serving side, even if a gateway reports it as a 4xx."
    ),
    "network": Kind("retry", "The connection failed, timed out or was cut."),
    "auth": Kind("end", "The key, sign-in, permission, region or account was refused."),
    "quota": Kind("end", "Credit or budget is spent, or a limit that lasts an hour or more was reached."),
    "invalid_request": Kind(
        "end",
        "The same request will fail again and a shorter conversation will not help: a bad parameter, message "
        "order or template, max_tokens too large, or one image or field too big.",
    ),
    "content_policy": Kind("end", "A content filter or the model refused."),
    "model_unavailable": Kind(
        "end", "The model is unknown, retired, closed to the account or too large to load."
    ),
}
