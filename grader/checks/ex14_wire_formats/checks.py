"""Checks for exercise 14: wire formats."""

import pytest

from grader.checks import Exercise, Scene, Student
from grader.checks.ex14_wire_formats.mistakes import PRECEDENCE
from grader.checks.ex14_wire_formats.reading import Reading
from grader.checks.ex14_wire_formats.writing import Writing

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


@pytest.fixture(params=["anthropic", "gemini"])
def provider(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def reading(provider: str, student: Student, scene: Scene) -> Reading:
    return Reading(provider, student, scene)


@pytest.fixture
def writing(provider: str, student: Student, scene: Scene) -> Writing:
    return Writing(provider, student, scene)


def test_reads_text(reading: Reading) -> None:
    """from_{provider} gives all the text, and none of the thinking."""
    reading.text()


def test_reads_calls(reading: Reading) -> None:
    """from_{provider} gives every call, with its arguments and an id."""
    reading.calls()


def test_reads_provider_data(reading: Reading) -> None:
    """from_{provider} keeps the pieces untouched in provider_data."""
    reading.provider_data()


def test_reads_endings(reading: Reading) -> None:
    """from_{provider} copes with a reply that is cut off or empty."""
    reading.endings()


def test_reads_failures(reading: Reading) -> None:
    """from_{provider} raises a ModelError for a failed response."""
    reading.failures()


@pytest.mark.points(2)
def test_writes_plain(writing: Writing) -> None:
    """to_{provider} writes text, a call and its result."""
    writing.judge(writing.conversations.plain())


@pytest.mark.points(2)
def test_writes_several_calls(writing: Writing) -> None:
    """to_{provider} puts the results of one reply in one turn."""
    writing.judge(writing.conversations.several_calls())


def test_writes_failures(writing: Writing) -> None:
    """to_{provider} marks the failures, and only those."""
    writing.judge(writing.conversations.failures())


def test_writes_blanks(writing: Writing) -> None:
    """to_{provider} sends no blank text and no empty turn."""
    writing.judge(writing.conversations.blanks())


def test_writes_borrowed_ids(writing: Writing) -> None:
    """to_{provider} copes with ids that recur or have odd characters."""
    writing.judge(writing.conversations.borrowed_ids())


def test_writes_provider_data(writing: Writing) -> None:
    """to_{provider} sends the provider's own pieces back, and nobody else's."""
    writing.judge(writing.conversations.provider_data())
