"""What hooks have in common: a signal that stops a call, and a log for trace events."""

import json
import logging
from typing import Any

from grader.kit.errors import ToolError

Event = dict[str, Any]
"""One thing that happened in a run, as plain data. Its "event" key says which kind."""

trace_log = logging.getLogger("agent.trace")


class Redirect(ToolError):
    """Stops a call, and tells the model why and what to do instead.

    It is a `ToolError` whose message holds both parts, so any loop reports it as one result.
    """

    def __init__(self, reason: str, instruction: str) -> None:
        super().__init__(f"{reason} {instruction}")
        self.reason = reason
        self.instruction = instruction

    def __reduce__(self) -> tuple[Any, ...]:
        # An exception is copied by calling its class with `args`, which hold only the message.
        return type(self), (self.reason, self.instruction), vars(self)


def log_event(event: Event) -> None:
    """Write an event to the `agent.trace` logger, as one line of JSON."""
    trace_log.info(json.dumps(event, default=str))
