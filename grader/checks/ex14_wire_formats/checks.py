"""Checks for exercise 14: wire formats."""

import pytest

from grader.checks import Exercise
from grader.checks.ex14_wire_formats.mistakes import PRECEDENCE
from grader.checks.ex14_wire_formats.reading.checks import ReadingChecks
from grader.checks.ex14_wire_formats.writing.checks import WritingChecks

EXERCISE = Exercise(
    title="Wire formats",
    defines=[
        "def from_anthropic(response)",
        "def to_anthropic(messages)",
        "def from_gemini(response)",
        "def to_gemini(messages)",
    ],
    hints=[
        "One message is not one turn. Which messages share a turn, which get none, and what does "
        "a result need to know about the call that it answers?",
        "To read, deal with the failures first, and then go through the pieces once for text and "
        "once for calls. To write, remember the call pieces of the turn that you have just made: "
        "results come in the same order, so the first result belongs to the first of them.",
        "Group each reply with the results after it. Take its pieces from `provider_data`, or else "
        "build them, with an id such as `call_3_0` from the reply's place and the call's. `zip` "
        "the call pieces with the results to make one user turn, copying the id, or the name and "
        "any id, from the piece. At the end, drop every turn that is empty.",
    ],
    mistakes=PRECEDENCE,
)


@pytest.mark.parametrize("provider", ["anthropic"])
class TestFromAnthropic(ReadingChecks):
    """`from_anthropic`."""


@pytest.mark.parametrize("provider", ["anthropic"])
class TestToAnthropic(WritingChecks):
    """`to_anthropic`."""


@pytest.mark.parametrize("provider", ["gemini"])
class TestFromGemini(ReadingChecks):
    """`from_gemini`."""


@pytest.mark.parametrize("provider", ["gemini"])
class TestToGemini(WritingChecks):
    """`to_gemini`."""
