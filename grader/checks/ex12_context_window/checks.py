"""Checks for exercise 12: the context window."""

import pytest

from grader.checks import Exercise, Scene, Student
from grader.checks.ex12_context_window.conversations import (
    Cuts,
    block,
    cut_points,
    steady,
    tails,
    text,
    user,
    varied,
)
from grader.checks.ex12_context_window.mistakes import PRECEDENCE
from grader.checks.ex12_context_window.scenarios import Invocation
from grader.checks.ex12_context_window.summaries import compacts, fills_budget
from grader.checks.ex12_context_window.trimming import trims
from grader.checks.ex12_context_window.wrapper import invocation, wraps
from grader.kit.errors import ModelError
from grader.kit.messages import Message, ModelReply
from grader.kit.tokens import ContextOverflow, count_tokens

EXERCISE = Exercise(
    title="The context window",
    defines=[
        "def trim(messages, budget)",
        "def compact(messages, budget, summarizer)",
        "class CompactingModel",
    ],
    hints=[
        "Before which messages is it safe to cut? And when a loop sends its history again, how "
        "can you tell which part of it you have not seen?",
        "First group `messages[1:]` into blocks: a tool message joins the last block, and any "
        "other starts one. `compact` can call `trim` at two budgets, and find the old blocks by "
        "length. The wrapper needs two lists, and neither may be the caller's own.",
        "`trim`: take the task's cost off the budget, go through the blocks from the newest, and "
        "`break` at the first that does not fit. `compact`: trim at the larger of `budget // 2` "
        "and the cost of the task with the newest block. `invoke`: if `messages[:len(given)] == "
        "given`, compact `sent + messages[len(given):]`. Store both lists, then call the model.",
    ],
    mistakes=PRECEDENCE,
)

# Room for a task and five steady blocks, of which two are recent.
BUDGET = 340


def summary(scene: Scene, length: int = 24) -> ModelReply:
    return ModelReply(text(scene, length))


def least(messages: list[Message]) -> int:
    return Cuts(messages).least


def growing(scene: Scene, messages: list[Message]) -> list[Invocation]:
    """The calls that a loop makes on its way to this conversation."""
    lengths = [len(messages) - len(tail) + 1 for tail in tails(messages)]
    return [invocation(scene, messages[:length]) for length in [*lengths, len(messages)]]


def test_everything_fits(student: Student, scene: Scene) -> None:
    """trim keeps everything that fits, in a new list."""
    for messages in (steady(scene, 2), varied(scene), user(scene)):
        trims(student, messages, [count_tokens(messages) + 500, count_tokens(messages)])


@pytest.mark.points(2)
def test_oldest_go_first(student: Student, scene: Scene) -> None:
    """trim keeps the task, and as many of the newest blocks as fit."""
    messages = steady(scene, 3)
    trims(student, messages, [count_tokens(tail) + 5 for tail in tails(messages)])


@pytest.mark.points(3)
def test_every_cut_point(student: Student, scene: Scene) -> None:
    """trim keeps blocks whole and leaves no gap, wherever the budget runs out."""
    for messages in (
        steady(scene, 3),
        varied(scene),
        steady(scene, 2) + block(scene, 0) + user(scene),
    ):
        lowest = least(messages)
        trims(student, messages, [at for at in cut_points(messages) if at >= lowest])


def test_blocks_alike(student: Student, scene: Scene) -> None:
    """trim keeps or drops each block by its place, even if others are exactly like it."""
    task = user(scene)
    messages = task + block(scene) * 2 + task + block(scene, 2) * 2
    trims(student, messages, [count_tokens(tail) for tail in tails(messages)])


@pytest.mark.points(2)
def test_overflow(student: Student, scene: Scene) -> None:
    """trim raises ContextOverflow if the task and the newest block do not fit."""
    for messages in (steady(scene, 2) + block(scene, 2, 400), user(scene)):
        trims(student, messages, [least(messages) - 1, least(messages) // 2, 0])


def test_no_needless_summary(student: Student, scene: Scene) -> None:
    """compact asks for no summary if everything fits, or if nothing can."""
    for messages in (steady(scene, 4), user(scene)):
        budgets = [count_tokens(messages) + 500, count_tokens(messages), least(messages) - 1]
        compacts(student, messages, [(budget, summary(scene)) for budget in budgets])


@pytest.mark.points(3)
def test_summary(student: Student, scene: Scene) -> None:
    """compact has the old blocks summarised, and puts the summary after the task."""
    in_lines = ModelReply(f"{text(scene)}\n\n- {text(scene)}. {text(scene)}")
    replies = [summary(scene), summary(scene, 500), in_lines]
    compacts(student, steady(scene, 6), [(BUDGET, reply) for reply in replies])
    messages = varied(scene) + block(scene)
    budgets = [2 * count_tokens(tail) - short for tail in tails(messages) for short in (0, 1)]
    within = range(2 * least(messages), count_tokens(messages))
    compacts(
        student, messages, [(budget, summary(scene)) for budget in budgets if budget in within]
    )
    alike = user(scene) + block(scene) * 6
    compacts(student, alike, [(BUDGET, summary(scene))])


def test_large_newest_block(student: Student, scene: Scene) -> None:
    """compact keeps the newest block, even if it is larger than half the budget."""
    messages = steady(scene, 4) + block(scene, 2, 400)
    budgets = [least(messages) + 200, least(messages) + 80, least(messages)]
    compacts(student, messages, [(budget, summary(scene)) for budget in budgets])


def test_exact_fit(student: Student, scene: Scene) -> None:
    """compact uses a summary that takes the list to exactly the budget, and no further."""
    messages = steady(scene, 4) + block(scene, 2, 400)
    fills_budget(student, messages, least(messages) + 200, summary(scene))


@pytest.mark.points(2)
def test_useless_summary(student: Student, scene: Scene) -> None:
    """compact falls back on a trim if the summary is empty, cut off or too long."""
    replies = [ModelReply(""), ModelReply(" \n"), ModelReply(text(scene), cut_off=True)]
    messages = steady(scene, 6)
    room = 4 * (BUDGET - count_tokens([messages[0], *messages[-4:]]))  # in characters
    replies += [summary(scene, length) for length in (3000, *range(room, room - 200, -25))]
    compacts(student, messages, [(BUDGET, reply) for reply in replies])


def test_summarizer_fails(student: Student, scene: Scene) -> None:
    """An exception from the summarizer reaches the caller of compact."""
    errors = [kind(scene.phrase()) for kind in (ModelError, ContextOverflow, RuntimeError)]
    compacts(student, steady(scene, 6), [(BUDGET, error) for error in errors])


@pytest.mark.points(2)
def test_wrapper(student: Student, scene: Scene) -> None:
    """CompactingModel sends its model a list that fits, and returns the reply."""
    wraps(student, BUDGET, growing(scene, steady(scene, 2)))
    wraps(student, BUDGET, [invocation(scene, steady(scene, 6))])
    wraps(student, BUDGET, [invocation(scene, user(scene) + block(scene, 1, 2000))])


@pytest.mark.points(3)
def test_long_run(student: Student, scene: Scene) -> None:
    """Over a long run it goes on from what it last sent, and each summary goes into the next."""
    wraps(student, BUDGET, growing(scene, steady(scene, 8) + block(scene, 2)))
    wraps(student, BUDGET, growing(scene, user(scene) + block(scene) * 7))
    messages = steady(scene, 7)
    only_trimmed = invocation(scene, messages[:-2], summary=ModelReply(""))
    wraps(student, BUDGET, [only_trimmed, invocation(scene, messages)])


@pytest.mark.points(2)
def test_other_conversations(student: Student, scene: Scene) -> None:
    """Nothing of one conversation shows in another, nor of one wrapper in another."""
    first, other = steady(scene, 6), steady(scene, 7)
    same_ends = first[:3] + block(scene) + first[5:] + block(scene)
    for second in (first[:1], other, first[:1] + other[1:], same_ends):
        wraps(student, BUDGET, [invocation(scene, first), invocation(scene, second)])
    there_and_back = [first, other[:3], first + block(scene)]
    wraps(student, BUDGET, [invocation(scene, messages) for messages in there_and_back])
    longer = invocation(scene, first + block(scene), wrapper=1)
    wraps(student, BUDGET, [invocation(scene, first), longer])


@pytest.mark.points(2)
def test_retries(student: Student, scene: Scene) -> None:
    """An exception reaches the caller, and a retry loses nothing and repeats no summary."""
    messages = steady(scene, 10)
    for failed in (
        invocation(scene, messages, reply=ModelError(scene.phrase())),
        invocation(scene, messages, summary=ModelError(scene.phrase())),
        invocation(scene, steady(scene, 6), summary=ModelError(scene.phrase())),
        invocation(scene, messages[:13] + block(scene, 1, 2000)),
    ):
        first, retry = invocation(scene, messages[:13]), invocation(scene, messages)
        wraps(student, BUDGET, [first, failed, retry])
