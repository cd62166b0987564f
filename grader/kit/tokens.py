"""One way to measure a conversation, and the error for one that is too long."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from grader.kit.errors import ModelError
from grader.kit.messages import as_message

_CHARACTERS_PER_TOKEN = 4
_as_json = json.JSONEncoder(default=str).encode


class ContextOverflow(ModelError):
    """A conversation cannot be made to fit. Sending it again will not help."""

    def __init__(self, message: str = "The conversation does not fit.") -> None:
        super().__init__(message, retryable=False)


def count_tokens(messages: Iterable[Any]) -> int:
    """An estimate: for each message, one token for every four characters of its JSON.

    Each message is rounded up by itself, so a list costs exactly the sum of its parts.
    """
    if isinstance(messages, str | Mapping):
        raise TypeError(
            f"count_tokens() takes a list of messages, and was given a {type(messages).__name__}. "
            "Even a single message goes in a list."
        )
    texts = (_as_json(as_message(message)) for message in messages)
    return sum(math.ceil(len(text) / _CHARACTERS_PER_TOKEN) for text in texts)
