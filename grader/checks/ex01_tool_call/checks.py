"""Checks for exercise 1: one tool call, and one turn."""

from grader.checking.loop import mistakes as m
from grader.checking.loop.history import Entry, History, format_fault, holds, line
from grader.checking.loop.shared_checks import odd_results, stuck, varied_calls
from grader.checking.loop.tool_runs import crash_during, judge_tool_runs
from grader.checks import Exercise, Failed, Play, Scene, Snapshot, compare, expect, show
from grader.kit.messages import Call, Message, ModelReply

EXERCISE = Exercise(
    title="One tool call",
    defines=["def run_tool_call(tools, call)", "def take_turn(model, tools, messages)"],
    hints=[
        "A call has three parts: a name, args and an id. Which finds the function, which goes "
        "into it, and which has to come back in the message?",
        "`tools[name]` is a function, and `**` turns a dict into keyword arguments. In "
        "`take_turn`, the reply goes into `messages` first, whether or not it has calls.",
        '`run_tool_call`: call the function with `**call["args"]`, and return a dict with '
        '"role", "tool_call_id" and "content". `take_turn`: invoke once, append '
        "`reply.as_message()`, append `run_tool_call(...)` for each call, return the reply.",
    ],
    mistakes=m.PRECEDENCE,
)


def answers_call(play: Play, call: Call) -> None:
    request = play.scene.request(call)
    run = play("run_tool_call", call=call)
    judge_tool_runs([request], run.tool_runs, sent_next=None if run.error else [])
    if run.error:
        raise crash_during([request], run.tool_runs, run.error)
    entry = Entry.result(request)
    picture = compare("What run_tool_call returned", [repr(entry.message)], [repr(run.result)])
    returned = f"`run_tool_call` returned {show(run.result)}"
    expect(
        run.result not in (None, request.text),
        m.WRONG_RETURN_VALUE,
        f"{returned}, and not a tool message.",
        picture,
    )
    if request.text:
        lost = f"{request} gave {show(request.text)}, and that is not in the message."
        expect(holds(run.result, request.text), m.RESULT_NOT_APPENDED, lost, picture)
    if fault := format_fault(run.result, entry):
        raise Failed(fault[0], f"The message from `run_tool_call` {fault[1]}.", picture)


def takes_turn(play: Play, reply: ModelReply, earlier: list[Message] | None = None) -> None:
    try:
        _judge_turn(play, reply, [{"role": "user", "content": play.scene.task}, *(earlier or [])])
    except Failed:
        if "run_tool_call" not in play.student.unusable:
            answers_call(play, play.scene.call())  # a fault there is the cause of this one
        raise


def _judge_turn(play: Play, reply: ModelReply, opening: list[Message]) -> None:
    requests = [play.scene.request(call) for call in reply.tool_calls]
    earlier = [(c["name"], c["args"]) for said in opening for c in said.get("tool_calls", [])]
    run = play("take_turn", script=[reply, play.scene.answer], messages=opening)
    kind = run.sent_instead_of_list
    expect(not kind, m.WRONG_FIRST_MESSAGE, f"The model was sent a {kind}, and not the list.")
    if run.error and len(run.calls) < 2:
        judge_tool_runs(requests, run.tool_runs, earlier=earlier)
        raise crash_during(requests, run.tool_runs, run.error)
    expect(run.calls, m.MODEL_NOT_CALLED, "`take_turn` returned without a call of the model.")
    calls = f"One turn called the model {len(run.calls)} times."
    expect(len(run.calls) == 1, m.MODEL_CALLED_TWICE, calls)
    sent = compare("The list sent", [*map(line, opening)], [*map(line, run.seen[0])])
    mistake = m.HISTORY_RESET if len(run.seen[0]) < len(opening) else m.WRONG_FIRST_MESSAGE
    expect(run.seen[0] == opening, mistake, "The model was not sent `messages` as it is.", sent)
    if reply.text and requests and not run.tool_runs:
        said = f"The model said {reply.text!r} and asked for a tool, which was not run."
        raise Failed(m.TEXT_TAKEN_AS_FINAL, said)
    judge_tool_runs(requests, run.tool_runs, earlier=earlier, sent_next=run.messages)
    history, where = History(opening), "the caller's list after the turn"
    history.add(reply, requests)
    if run.messages == opening:
        mistake = m.NOT_IN_PLACE if requests else m.REPLY_NOT_APPENDED
        raise Failed(
            mistake, "The turn added nothing to `messages`.", history.picture(opening, where)
        )
    history.judge(run.messages, where)
    returned = f"`take_turn` returned {show(run.result)}, and not the model's reply."
    expect(run.result == Snapshot("ModelReply", vars(reply)), m.WRONG_RETURN_VALUE, returned)


def test_tool_message(play: Play, scene: Scene) -> None:
    """run_tool_call runs the tool once, and returns its tool message."""
    for call in scene.ask(3).tool_calls:
        answers_call(play, call)


def test_arguments(play: Play, scene: Scene) -> None:
    """run_tool_call passes the arguments by name."""
    for call in varied_calls(scene):
        answers_call(play, call)


def test_results(play: Play, scene: Scene) -> None:
    """run_tool_call hands on any result as it is, and runs a repeated call again."""
    tool, args, id = scene.tool("item"), {"item": scene.number()}, scene.call_id()
    for result in odd_results(scene):
        answers_call(play, scene.call(tool, args, gives=result, id=id))


def test_turn_with_a_call(play: Play, scene: Scene) -> None:
    """take_turn appends the reply and the result to the caller's list, and returns the reply."""
    takes_turn(play, scene.ask())


def test_turn_with_an_answer(play: Play, scene: Scene) -> None:
    """take_turn appends a reply that has no calls, too."""
    takes_turn(play, scene.answer)
    takes_turn(play, ModelReply(""))


def test_turn_with_several_calls(play: Play, scene: Scene) -> None:
    """take_turn runs every call, in order, even one that repeats another."""
    takes_turn(play, scene.ask(3))
    takes_turn(play, scene.ask(12))
    tool, args = scene.tool("item"), {"item": scene.number()}
    takes_turn(play, ModelReply(tool_calls=[scene.call(tool, args), scene.call(tool, args)]))
    takes_turn(play, ModelReply(tool_calls=[scene.call(gives=r) for r in odd_results(scene)]))
    takes_turn(play, ModelReply(tool_calls=varied_calls(scene)))


def test_turn_with_text_and_calls(play: Play, scene: Scene) -> None:
    """take_turn keeps the text beside a call, and still runs the call."""
    takes_turn(play, scene.ask(text=f" {scene.phrase()}\n"))


def test_later_turn(play: Play, scene: Scene) -> None:
    """take_turn carries on a conversation that is under way."""
    before = scene.ask()
    old = before.tool_calls[0]
    earlier = [before.as_message(), Entry.result(scene.request(old)).message]
    takes_turn(play, ModelReply(tool_calls=[scene.call(id=old["id"])]), earlier)
    for step in stuck(scene, 24):
        earlier += [step.as_message(), Entry.result(scene.request(step.tool_calls[0])).message]
    again = scene.call(old["name"], old["args"], id=old["id"])
    takes_turn(play, ModelReply(tool_calls=[again]), earlier)
