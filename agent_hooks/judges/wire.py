"""What a wire format must provide, and the counting of tokens that the formats share."""

from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple, Protocol

from agent_hooks.judge import Answer, JudgeError
from agent_hooks.judges.questions import Batch, QuestionJson, encoded

BYTES_PER_TOKEN = 3
"""We do not have the model's tokenizer. Source code rarely takes more tokens than this gives."""


class Unavailable(JudgeError):
    """The URL, the key or the model is wrong, or the server is down, so other questions would fail too."""


class TooManyTokens(JudgeError):
    """The server counted more tokens than our estimate did."""


class Unsupported(JudgeError):
    """The server refused or ignored an optional field of the request, which can be sent again without it."""

    def __init__(self, field: str) -> None:
        super().__init__(f"the judge does not support {field}")
        self.field = field


class Tokens(NamedTuple):
    input: int
    output: int = 0


class Request(NamedTuple):
    body: dict[str, Any]
    likely: Tokens
    most: Tokens
    """With as long a reply as the request allows."""


class Wire(Protocol):
    """One API's requests and replies. It does no input or output."""

    base_url: str
    path: str
    model: str
    needs_key: bool
    uses_price_list: bool
    """Whether prices of 0 in the settings stand for the model's list prices."""
    max_state_bytes: int

    def batches(self, state: Any, questions: Batch) -> Iterator[Batch]:
        """The questions in order, in as few requests as fit. Raises `JudgeError` if one does not fit alone."""

    def encode(self, state: Any, batch: Batch, unsupported: Set[str]) -> Request:
        """The request, without the fields that are `unsupported`."""

    def decode(self, reply: Any, batch: Batch, request: Request) -> dict[str, Answer]:
        """Every question's answer, from a reply's JSON. A bad reply raises `JudgeError` or a built-in error."""

    def usage(self, counts: Mapping[str, Any]) -> tuple[Any, Any]:
        """The input and output tokens in a reply's `usage`, unchecked."""

    def refusal(self, status: int, text: str, request: Request) -> JudgeError | None:
        """`TooManyTokens` or `Unsupported`, if that is what an error reply means."""


def tokens(data: Any) -> int:
    return len(encoded(data)) // BYTES_PER_TOKEN + 1


def split_to_fit(questions: Batch, sizes: Mapping[str, int], room: int) -> Iterator[Batch]:
    """The questions in order, in batches whose sizes add up to at most `room`. Each must fit alone."""
    batch: dict[str, QuestionJson] = {}
    used = 0
    for name, question in questions.items():
        if used + sizes[name] > room:
            yield batch
            batch, used = {}, 0
        batch[name] = question
        used += sizes[name]
    if batch:
        yield batch
