"""Checks for exercise 5: fallback models."""

import pytest

from grader.checking.loop import mistakes as m
from grader.checking.loop.due import Due, plain_run
from grader.checking.loop.loop import Loop
from grader.checking.loop.shared_checks import LimitChecks, LoopChecks
from grader.checking.play import Script
from grader.checks import Exercise, Failed, Play, Run, Scene, Snapshot, crashed, expect, show
from grader.checks.ex05_fallback.judge import Attempts, Plan, tries_due
from grader.kit.errors import ModelError, ToolError
from grader.kit.messages import ModelReply

EXERCISE = Exercise(
    title="Fallback models",
    defines=[
        "def invoke_with_fallback(plan, messages, sleep)",
        "def run_agent(plan, tools, task, max_steps, sleep)",
    ],
    hints=[
        "After a failure there are only two ways on: the same model after a wait, or the next "
        "model at once. What decides between them?",
        "Use one loop over the plan, and inside it one over that model's attempts. The inner "
        "loop's index is k. `break` leaves only the inner loop, and a `retry_after` of 0 is not "
        "`None`.",
        "In the inner loop, `try` to return `model.invoke(messages)`. On a `ModelError`, keep it; "
        "`break` if it is not retryable or this was the last attempt; otherwise sleep. After both "
        "loops raise `AllModelsFailed(errors)`. `run_agent` is exercise 3 with that one call "
        "swapped in.",
    ],
    mistakes=m.PRECEDENCE,
)


class LoopOnPlan(Loop):
    """A crash in `run_agent` may only show that `invoke_with_fallback` gave it no reply."""

    def judge(self, run: Run, due: Due, ends_itself: bool = True) -> None:
        try:
            super().judge(run, due, ends_itself)
        except Failed:
            if run.error and "invoke_with_fallback" not in self.play.student.unusable:
                invokes(self.play, [([], 1)])
            raise


@pytest.fixture
def loop(play: Play) -> Loop:
    return LoopOnPlan(play)


def busy(scene: Scene, times: int = 1, retry_after: float | None = None) -> list[ModelError]:
    return [ModelError(f"Busy {scene.number()}", retry_after=retry_after) for _ in range(times)]


def refused(scene: Scene, retry_after: float | None = None) -> ModelError:
    return ModelError(f"Refused {scene.number()}", retryable=False, retry_after=retry_after)


def invokes(play: Play, plan: Plan) -> None:
    """`invoke_with_fallback` goes through this plan as the contract says."""
    scene = play.scene
    earlier = scene.ask()
    result = {
        "role": "tool",
        "tool_call_id": earlier.tool_calls[0]["id"],
        "content": scene.phrase(),
    }
    messages = [{"role": "user", "content": scene.task}, earlier.as_message(), result]
    plan = [([*script, ModelReply(scene.phrase())], attempts) for script, attempts in plan]
    due = tries_due(plan, steps=1)
    run = play("invoke_with_fallback", plan=plan, messages=messages)
    attempts = Attempts(play, plan, run, due)
    expect(
        run.messages == messages, m.MESSAGES_MUTATED, "The call changed the caller's `messages`."
    )
    attempts.judge_calls()
    if not run.calls:
        raise attempts.no_call()
    expect(
        run.seen[0] == messages, m.MESSAGES_MUTATED, "The model was not sent `messages` as it is."
    )
    if len(run.calls) > len(due) and due[-1].gave == ModelReply(""):
        empty = "A model replied with no text and no calls, and the attempts went on."
        raise Failed(m.EMPTY_ANSWER_IGNORED, empty)
    again = "A model had replied, and the attempts went on."
    expect(len(run.calls) == len(due), m.WRONG_ATTEMPT_COUNT, again)
    attempts.judge_sleeps()
    if not isinstance(due[-1].gave, ModelReply):
        attempts.judge_failure()
    elif run.error and not run.error.is_a("AllModelsFailed"):
        raise crashed(run.error)
    elif run.result != Snapshot("ModelReply", vars(due[-1].gave)):
        ending = f"raised {run.error!r}" if run.error else f"returned {show(run.result)}"
        raise Failed(m.WRONG_RETURN_VALUE, f"A model replied, and `invoke_with_fallback` {ending}.")


def runs(play: Play, plan: Plan, max_steps: int = 20) -> None:
    """`run_agent` gets its replies from this plan as the contract says."""
    due = tries_due(plan, max_steps)
    replies = [one.gave for one in due if isinstance(one.gave, ModelReply)]
    run = play("run_agent", plan=plan, max_steps=max_steps)
    attempts = Attempts(play, plan, run, due)
    attempts.judge_calls()
    attempts.judge_sleeps()
    ends_itself = isinstance(due[-1].gave, ModelReply) or len(run.calls) < len(due)
    LoopOnPlan(play).judge(
        run, plain_run(play.scene, [*replies, play.scene.answer], max_steps), ends_itself
    )
    if not ends_itself:
        attempts.judge_failure()


def test_first_model_replies(play: Play, scene: Scene) -> None:
    """The first reply is returned, and nothing else is tried."""
    for reply in (scene.answer, scene.ask(), ModelReply("")):
        invokes(play, [([reply], 2), ([], 3)])


@pytest.mark.points(2)
def test_retries(play: Play, scene: Scene) -> None:
    """A model gets its attempts, with waits of 1, 2, 4 ... between them."""
    invokes(play, [(busy(scene), 2), ([], 2)])
    invokes(play, [(busy(scene, 3), 4), ([], 2)])
    invokes(play, [(busy(scene, 8), 9)])


@pytest.mark.points(2)
def test_fallback(play: Play, scene: Scene) -> None:
    """After a model's last attempt the next one is tried at once, with its own count."""
    invokes(play, [(busy(scene, 3), 2), ([], 2)])
    invokes(play, [(busy(scene, 2), 1), ([], 1)])
    invokes(play, [(busy(scene, 3), 2), (busy(scene, 4), 3), (busy(scene, 2), 4)])


@pytest.mark.points(2)
def test_permanent_error(play: Play, scene: Scene) -> None:
    """After an error that is not retryable, the next model is tried at once."""
    invokes(play, [([refused(scene)], 3), ([], 2)])
    invokes(play, [([*busy(scene), refused(scene, retry_after=3)], 4), (busy(scene), 2)])


@pytest.mark.points(2)
def test_retry_after(play: Play, scene: Scene) -> None:
    """An error's retry_after replaces that one wait."""
    seconds = scene.random.randint(3, 6) + 0.5
    for wait in (seconds, 0, seconds + 300):
        invokes(play, [(busy(scene, retry_after=wait), 2), ([], 2)])
    mixed = [*busy(scene, 1, seconds), *busy(scene), *busy(scene, 1, 0.25), *busy(scene)]
    invokes(play, [(mixed, 5), ([], 2)])
    invokes(play, [(busy(scene, 3, seconds), 2), (busy(scene), 2)])


@pytest.mark.points(2)
def test_all_fail(play: Play, scene: Scene) -> None:
    """When all have failed, AllModelsFailed holds every error, in order."""
    invokes(play, [(busy(scene, 3), 2)])
    invokes(play, [([refused(scene)], 2)])
    invokes(play, [(busy(scene, 3), 2), ([refused(scene)], 2), (busy(scene, 3), 2)])
    invokes(play, [([ModelError("Busy") for _ in range(3)], 2), ([refused(scene)], 2)])


def test_other_exceptions(play: Play, scene: Scene) -> None:
    """Any other exception reaches the caller."""
    for kind in (RuntimeError, TimeoutError, ValueError, TypeError, KeyError, ToolError):
        invokes(play, [([kind(scene.phrase())], 2), ([], 2)])
    invokes(play, [(busy(scene, 2), 2), ([RuntimeError(scene.phrase())], 2), ([], 2)])


class TestLoop(LoopChecks):
    pass


class TestLimit(LimitChecks):
    pass


@pytest.mark.points(2)
def test_each_step_starts_at_the_top(play: Play, scene: Scene) -> None:
    """In run_agent, each step starts at the top of the plan, and no tool runs again."""
    first: Script = [
        scene.ask(),
        *busy(scene, 2),
        *busy(scene),
        scene.ask(),
        refused(scene),
        scene.answer,
    ]
    runs(play, [(first, 2), ([scene.ask(), scene.ask(), scene.answer], 2)])


def test_failures_are_not_steps(play: Play, scene: Scene) -> None:
    """In run_agent, a step is a reply received, however many attempts it took."""
    main: Script = [scene.ask(), refused(scene), *busy(scene, 6)]
    runs(play, [(main, 2), ([scene.ask(), scene.answer], 2)], max_steps=3)
    runs(play, [([*busy(scene, 2), scene.ask(), *busy(scene, 2), scene.answer], 3)], max_steps=2)
    stumbling: list[ModelReply | ModelError] = []
    for _ in range(5):
        stumbling += [*busy(scene), scene.ask()]
    runs(play, [([*stumbling, scene.answer], 2)], max_steps=2)


def test_run_fails(play: Play, scene: Scene) -> None:
    """In run_agent, AllModelsFailed reaches the caller with that step's errors."""
    runs(play, [([*busy(scene), scene.ask(), *busy(scene, 9)], 2), (busy(scene, 9), 2)])
    runs(play, [([scene.ask(), RuntimeError(scene.phrase()), scene.answer], 2)])
