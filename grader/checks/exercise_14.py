"""Checks for exercise 14: wire formats."""

from collections.abc import Callable

import pytest

from grader.checks import Exercise, Scene, Student
from grader.checks.wire.conversations import Conversations
from grader.checks.wire.mistakes import PRECEDENCE
from grader.checks.wire.reading import Reading
from grader.checks.wire.writing import judge_writing
from grader.kit.messages import Message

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

Choice = Callable[[Conversations], list[list[Message]]]


def writes(provider: str, student: Student, scene: Scene, choose: Choice) -> None:
    for messages in choose(Conversations(provider, scene)):
        judge_writing(student, provider, messages)


def test_from_anthropic_text(student: Student, scene: Scene) -> None:
    """from_anthropic gives all the text, and none of the thinking."""
    Reading("anthropic", student, scene).text()


def test_from_anthropic_calls(student: Student, scene: Scene) -> None:
    """from_anthropic gives every call, with its arguments and an id."""
    Reading("anthropic", student, scene).calls()


def test_from_anthropic_provider_data(student: Student, scene: Scene) -> None:
    """from_anthropic keeps the pieces untouched in provider_data."""
    Reading("anthropic", student, scene).provider_data()


def test_from_anthropic_endings(student: Student, scene: Scene) -> None:
    """from_anthropic copes with a reply that is cut off or empty."""
    Reading("anthropic", student, scene).endings()


def test_from_anthropic_failures(student: Student, scene: Scene) -> None:
    """from_anthropic raises a ModelError for a failed response."""
    Reading("anthropic", student, scene).failures()


@pytest.mark.points(2)
def test_to_anthropic_plain(student: Student, scene: Scene) -> None:
    """to_anthropic writes text, a call and its result."""
    writes("anthropic", student, scene, Conversations.plain)


@pytest.mark.points(2)
def test_to_anthropic_several_calls(student: Student, scene: Scene) -> None:
    """to_anthropic puts the results of one reply in one turn."""
    writes("anthropic", student, scene, Conversations.several_calls)


def test_to_anthropic_failures(student: Student, scene: Scene) -> None:
    """to_anthropic marks the failures, and only those."""
    writes("anthropic", student, scene, Conversations.failures)


def test_to_anthropic_blanks(student: Student, scene: Scene) -> None:
    """to_anthropic sends no blank text and no empty turn."""
    writes("anthropic", student, scene, Conversations.blanks)


def test_to_anthropic_borrowed_ids(student: Student, scene: Scene) -> None:
    """to_anthropic copes with ids that recur or have odd characters."""
    writes("anthropic", student, scene, Conversations.borrowed_ids)


def test_to_anthropic_provider_data(student: Student, scene: Scene) -> None:
    """to_anthropic sends Anthropic's own pieces back, and nobody else's."""
    writes("anthropic", student, scene, Conversations.provider_data)


def test_from_gemini_text(student: Student, scene: Scene) -> None:
    """from_gemini gives all the text, and none of the thinking."""
    Reading("gemini", student, scene).text()


def test_from_gemini_calls(student: Student, scene: Scene) -> None:
    """from_gemini gives every call, with its arguments and an id."""
    Reading("gemini", student, scene).calls()


def test_from_gemini_provider_data(student: Student, scene: Scene) -> None:
    """from_gemini keeps the pieces untouched in provider_data."""
    Reading("gemini", student, scene).provider_data()


def test_from_gemini_endings(student: Student, scene: Scene) -> None:
    """from_gemini copes with a reply that is cut off or empty."""
    Reading("gemini", student, scene).endings()


def test_from_gemini_failures(student: Student, scene: Scene) -> None:
    """from_gemini raises a ModelError for a failed response."""
    Reading("gemini", student, scene).failures()


@pytest.mark.points(2)
def test_to_gemini_plain(student: Student, scene: Scene) -> None:
    """to_gemini writes text, a call and its result."""
    writes("gemini", student, scene, Conversations.plain)


@pytest.mark.points(2)
def test_to_gemini_several_calls(student: Student, scene: Scene) -> None:
    """to_gemini puts the results of one reply in one turn."""
    writes("gemini", student, scene, Conversations.several_calls)


def test_to_gemini_failures(student: Student, scene: Scene) -> None:
    """to_gemini marks the failures, and only those."""
    writes("gemini", student, scene, Conversations.failures)


def test_to_gemini_blanks(student: Student, scene: Scene) -> None:
    """to_gemini sends no blank text and no empty turn."""
    writes("gemini", student, scene, Conversations.blanks)


def test_to_gemini_borrowed_ids(student: Student, scene: Scene) -> None:
    """to_gemini names each result rightly when ids recur."""
    writes("gemini", student, scene, Conversations.borrowed_ids)


def test_to_gemini_provider_data(student: Student, scene: Scene) -> None:
    """to_gemini sends Gemini's own pieces back, and nobody else's."""
    writes("gemini", student, scene, Conversations.provider_data)
