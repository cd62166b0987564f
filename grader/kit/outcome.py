"""How a run ended, for the loops that say more than a string can."""

from dataclasses import dataclass, field
from typing import Literal

from grader.kit.messages import Message

Reason = Literal["answered", "finished", "limit", "repeating", "cut-off", "paused"]


@dataclass(frozen=True)
class Outcome:
    """`answer` is None when there is none. `steps` counts the model's replies.

    `question` is what a paused run is waiting to be told.
    """

    reason: Reason
    answer: str | None
    steps: int
    messages: list[Message] = field(default_factory=list, repr=False)
    question: str | None = field(default=None, repr=False)
