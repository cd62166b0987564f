"""Checks for exercise 13: pause, resume, delegate."""

from typing import get_args

import pytest

from grader.checking.findings import blaming
from grader.checking.loop import outcome_mistakes as m
from grader.checking.loop.loop import Loop, reply_of
from grader.checking.loop.shared_checks import odd_results, stuck
from grader.checks import Exercise, Play, Scene, Student, expect, show
from grader.checks.ex13_pausing.delegating import Job, delegate
from grader.checks.ex13_pausing.pausing import PausingRun
from grader.kit.errors import ModelError, ToolError
from grader.kit.messages import Call, ModelReply
from grader.kit.outcome import Outcome, Reason
from grader.kit.pause import Pause
from grader.stage.endings import call_with_each

EXERCISE = Exercise(
    title="Pause, resume, delegate",
    defines=[
        "def start_run(model, tools, task, max_steps)",
        "def save_run(outcome)",
        "def resume_run(model, tools, saved, answer, max_steps)",
        "def agent_as_tool(agent, max_steps, budget)",
    ],
    hints=[
        "Look only at the messages of a paused run. Can you tell which call asked the question, "
        "and which have yet to run? For part 3: what must the tool remember between calls?",
        "If the last reply has n results after it, its calls from index n on are pending, and the "
        "first of them is the one that paused. Write one loop that takes messages and a step "
        "count, and deals with pending calls before it calls the model. For part 3, use a closure.",
        "In the shared loop: run each pending call and append its result at once, returning on "
        "Pause; return if the steps are used up; then invoke the model. `start_run` enters it with "
        "the task and 0. `resume_run` loads messages and steps, appends the answer as the first "
        "pending call's result, and enters it too. In part 3, subtract `outcome.steps` from a "
        "`nonlocal` before you look at the reason.",
    ],
    mistakes=m.PRECEDENCE,
)


def question(scene: Scene, id: str | None = None) -> Call:
    """A call whose tool pauses. Other calls of the same tool do not."""
    return scene.call(gives=Pause(scene.phrase()), id=id)


def around_question(scene: Scene) -> ModelReply:
    return reply_of(scene.call(), question(scene), scene.call())


def identical_calls(scene: Scene, times: int) -> list[Call]:
    tool, args, result = scene.tool("item"), {"item": scene.number()}, scene.phrase()
    return [scene.call(tool, args, gives=result) for _ in range(times)]


def answered(scene: Scene, steps: int, tool: int = 0) -> Job:
    return Job(Outcome("answered", scene.phrase(), steps), tool)


@pytest.mark.points(2)
def test_without_pause(play: Play, scene: Scene) -> None:
    """With no pause, start_run ends at an answer or at the limit."""
    PausingRun(play).start(scene.ask(), scene.answer)
    PausingRun(play).start(scene.ask(3, text=scene.phrase()), ModelReply(""))
    PausingRun(play).start(
        *[reply_of(scene.call(gives=t)) for t in odd_results(scene)], scene.answer
    )
    for limit in (2, 1, 0, 13):
        PausingRun(play, limit).start(*stuck(scene, limit))
    PausingRun(play, 5).start(*stuck(scene, 4, calls=3), scene.answer)
    PausingRun(play).start(*map(reply_of, identical_calls(scene, 4)), scene.answer)
    with blaming(m.OLD_ID_MATCHED, "Two replies both used the id c1."):
        PausingRun(play).start(*[reply_of(scene.call(id="c1")) for _ in range(2)], scene.answer)


def test_failures(play: Play, scene: Scene) -> None:
    """A ToolError becomes an error result, and a defect reaches the caller."""
    failing = scene.call(gives=ToolError(scene.phrase()))
    PausingRun(play).start(reply_of(failing, scene.call()), scene.answer)
    for defect in (RuntimeError(scene.phrase()), TypeError(scene.phrase())):
        PausingRun(play).start(reply_of(scene.call(gives=defect), scene.call()))
    Loop(play, "start_run").lets_out(ModelError(scene.phrase()))


@pytest.mark.points(3)
def test_pause(play: Play, scene: Scene) -> None:
    """A pause stops the run at once, with its question and every result so far."""
    PausingRun(play).start(around_question(scene))
    PausingRun(play).start(scene.ask(), reply_of(question(scene)))
    PausingRun(play).start(reply_of(scene.call(gives=Pause("")), question(scene)))
    PausingRun(play, 2).start(scene.ask(2), around_question(scene))


def test_save(play: Play, student: Student, scene: Scene) -> None:
    """save_run gives JSON for a paused run, and refuses any other."""
    PausingRun(play).pretend(scene.ask(), around_question(scene)).save()
    with blaming(m.PAUSED_RUN_REFUSED, "A run had paused with the question ''."):
        PausingRun(play).pretend(reply_of(scene.call(gives=Pause("")))).save()
    messages = [{"role": "user", "content": scene.task}, scene.answer.as_message()]
    ended = [Outcome(reason, None, 1, messages) for reason in get_args(Reason)]
    ended = [outcome for outcome in ended if outcome.reason != "paused"]
    endings = student.run(call_with_each, "save_run", [[outcome] for outcome in ended])
    for outcome, (ending, _) in zip(ended, endings, strict=True):
        did = f"raised {ending.error!r}" if ending.error else f"returned {show(ending.value)}"
        happened = f"For the reason {outcome.reason!r}, save_run should raise ValueError. It {did}."
        expect(ending.error and ending.error.is_a("ValueError"), m.ENDED_RUN_SAVED, happened)


@pytest.mark.points(3)
def test_resume(play: Play, scene: Scene) -> None:
    """On resume the answer is the paused call's result, and only the calls after it run."""
    PausingRun(play).pretend(around_question(scene)).save().resume(scene.phrase(), scene.answer)
    for answer in ("", f' "{scene.phrase()}" café\n'):
        run = PausingRun(play).pretend(scene.ask(2), reply_of(question(scene))).save()
        run.resume(answer, scene.ask(), scene.answer)
    before, after = (scene.call(gives=ToolError(scene.phrase())) for _ in range(2))
    mixed = reply_of(before, scene.call(gives=""), question(scene), after, scene.call())
    mixed.provider_data = {"signature": scene.phrase()}
    run = PausingRun(play).pretend(mixed, logged_at=scene.number()).save()
    run.resume(scene.phrase(), scene.answer)
    first, second = identical_calls(scene, 2)
    run = PausingRun(play).pretend(reply_of(first, question(scene), second)).save()
    run.resume(scene.phrase(), scene.answer)
    buggy = reply_of(question(scene), scene.call(gives=KeyError(scene.phrase())), scene.call())
    PausingRun(play).pretend(buggy).save().resume(scene.phrase())
    saved = PausingRun(play).pretend(reply_of(question(scene))).save().saved
    Loop(play, "resume_run").lets_out(
        ModelError(scene.phrase()), saved=saved, answer=scene.phrase()
    )


@pytest.mark.points(2)
def test_second_pause(play: Play, scene: Scene) -> None:
    """A resumed run can pause again, in the same reply or a later one."""
    twice = reply_of(question(scene), scene.call(), question(scene), scene.call())
    run = PausingRun(play).pretend(twice).save().resume(scene.phrase())
    run.save().resume(scene.phrase(), around_question(scene))
    run.save().resume(scene.phrase(), scene.answer)


def test_ids_recur(play: Play, scene: Scene) -> None:
    """A resume finds its place although an earlier reply had the same ids."""

    def resume_after(earlier_ids: list[str]) -> None:
        earlier = reply_of(*[scene.call(id=id) for id in earlier_ids])
        paused = reply_of(scene.call(id=ids[0]), question(scene, ids[1]), scene.call(id=ids[2]))
        PausingRun(play).pretend(earlier, paused).save().resume(scene.phrase(), scene.answer)

    ids = sorted((scene.call_id() for _ in range(3)), reverse=True)
    resume_after([scene.call_id() for _ in ids])
    with blaming(m.OLD_ID_MATCHED, f"Two replies both used the ids {', '.join(ids)}."):
        resume_after(ids)


@pytest.mark.points(2)
def test_limit_spans_pause(play: Play, scene: Scene) -> None:
    """The steps before a pause count towards max_steps."""

    def after_three_steps(max_steps: int) -> PausingRun:
        return PausingRun(play, max_steps).pretend(*stuck(scene, 2), around_question(scene)).save()

    after_three_steps(6).resume(scene.phrase(), *stuck(scene, 3))
    after_three_steps(4).resume(scene.phrase(), scene.answer)
    after_three_steps(3).resume(scene.phrase())
    after_three_steps(2).resume(scene.phrase())
    two_questions = reply_of(question(scene), question(scene), scene.call())
    run = PausingRun(play, 1).pretend(two_questions).save().resume(scene.phrase())
    run.save().resume(scene.phrase())


@pytest.mark.points(2)
def test_new_process(play: Play, student: Student, scene: Scene) -> None:
    """A run that start_run paused is resumed in a new process, from the saved text alone."""
    here, elsewhere = PausingRun(play), PausingRun(play)
    again = here.start(scene.ask(), around_question(scene)).save().fork()
    here.resume(scene.phrase(), scene.answer)
    with blaming(m.STATE_IN_MEMORY, "A saved text was resumed once, and then a second time."):
        again.resume(scene.phrase(), scene.answer)
    elsewhere.start(*stuck(scene, 3), around_question(scene)).save()
    student.restart()
    with blaming(m.STATE_IN_MEMORY, "A resume worked in the same process, but not in a new one."):
        elsewhere.resume(scene.phrase(), scene.answer)


@pytest.mark.points(2)
def test_delegation(student: Student, scene: Scene) -> None:
    """The tool gives the second agent's answer, or a ToolError with the reason for none."""
    messages = [{"role": "user", "content": scene.phrase()}]
    outcomes = [
        Outcome("answered", f" {scene.phrase()}\n", 1, messages),
        Outcome("finished", scene.phrase(), 1, messages),
        Outcome("answered", "", 1, messages),
        Outcome("limit", None, 1, messages),
        Outcome("repeating", None, 1, messages),
        Outcome("cut-off", None, 1, messages),
        Outcome("paused", None, 1, messages, question=scene.phrase()),
    ]
    delegate(student, scene, 1, 50, [Job(outcome) for outcome in outcomes])
    errors = [kind(scene.phrase()) for kind in (KeyError, ModelError, ToolError, Pause)]
    delegate(student, scene, 1, 50, [Job(error) for error in errors])


@pytest.mark.points(3)
def test_budget(student: Student, scene: Scene) -> None:
    """Each task has a limit, and all of one tool's tasks share a budget."""
    each = scene.random.randint(5, 8)
    jobs = [answered(scene, steps) for steps in (2, each, each - 2, 1, 1)]
    delegate(student, scene, each, 2 * each + 1, jobs)
    failed = [Job(Outcome("limit", None, each)), Job(Outcome("repeating", None, 3))]
    delegate(student, scene, each, each + 4, [*failed, answered(scene, 1), answered(scene, 1)])
    delegate(student, scene, each, 3, [answered(scene, 3, tool) for tool in (1, 0, 1, 0)])
    endings = [Outcome("finished", scene.phrase(), 2), Outcome("answered", "", 1)]
    endings += [Outcome("cut-off", None, 1), Outcome("paused", None, 1, question=scene.phrase())]
    delegate(student, scene, 6, 6, [*map(Job, endings), answered(scene, 1)])
    delegate(student, scene, each, 0, [answered(scene, 1)])
