"""The kit ends an endless loop in a notebook's cell, and lets a long run finish."""

import asyncio
import contextlib
import json
import tracemalloc
from itertools import repeat

import pytest

from grader import ModelError, ModelReply, ScriptedModel, ScriptStopped, ToolError
from grader.kit.web.pretend import Skimmer, Trainee
from grader.kit.web.site import Web
from grader.kit.world import PostOffice, find_address
from tests.support import ROOT

TASK = {"role": "user", "content": "Where is the School?"}
ASK = ModelReply(tool_calls=[{"name": "find_address", "args": {"client": "School"}, "id": "c1"}])
FAR_TOO_OFTEN = 300_000

NEVER_ASKS_AGAIN = """
def run_agent(model, tools, task, max_steps=None):
    messages = [{"role": "user", "content": task}]
    reply = model.invoke(messages)
    for _ in range(300_000):
        for call in reply.tool_calls:
            messages.append({"role": "tool", "content": tools[call["name"]](**call["args"])})
"""


def loop(model, steps, result=lambda: "9 Chapel Lane"):
    messages = [TASK]
    for _ in range(steps):
        messages += [model.invoke(messages).as_message(), {"role": "tool", "content": result()}]


@pytest.mark.parametrize(
    ("item", "result"),
    [(ASK, str), (lambda messages: ASK, object)],
    ids=["an endless script", "a function, and results that equal no copy"],
)
def test_a_model_that_never_answers_stops_the_run(item, result):
    model = ScriptedModel(repeat(item))
    with pytest.raises(ScriptStopped, match="endless loop") as raised:
        loop(model, 3000, result)
    assert model.stopped is raised.value
    assert len(model.seen) == len(model.outcomes) > (2000 if result is str else 400)
    assert len({id(message) for messages in model.seen for message in messages}) < 110_000


def test_a_long_conversation_takes_little_memory():
    tracemalloc.start()
    try:
        loop(ScriptedModel(repeat(ASK)), 300)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_endless_retries_are_stopped():
    model = ScriptedModel(repeat(ModelError("Busy")))
    with pytest.raises(ScriptStopped, match="10,000 times"):
        for _ in range(FAR_TOO_OFTEN):
            with contextlib.suppress(ModelError):
                model.invoke([TASK])


def test_a_loop_that_swallows_the_stop_adds_nothing_more():
    model = ScriptedModel([ASK])
    for _ in range(11_000):
        with contextlib.suppress(BaseException):
            model.invoke([TASK])
    assert len(model.seen) == len(model.outcomes) == 10_000


def test_a_list_is_played_to_its_end():
    model = ScriptedModel([ModelReply("Hi")] * 11_000, check_growth=False)
    assert [model.invoke([TASK]).text for _ in range(11_000)] == ["Hi"] * 11_000


def test_a_message_that_is_changed_or_dropped_is_remembered_each_way():
    model = ScriptedModel(repeat(ASK), check_growth=False)
    messages = [{"parts": ["a"]}, {"parts": ["b"]}]
    model.invoke(messages)
    messages[1]["parts"].append("c")
    model.invoke(messages)
    model.invoke(messages[1:])
    messages[1]["parts"].clear()
    parts = [["".join(message["parts"]) for message in seen] for seen in model.seen]
    assert parts == [["a", "b"], ["a", "bc"], ["bc"]]


@pytest.mark.parametrize("name", PostOffice().tools)
def test_each_tool_stops_a_loop_that_calls_nothing_else(name):
    tool = PostOffice().tools[name]
    args = {"count_clients": [0], "send_letter": ["?", "Hi"], "pay_refund": ["?", 1]}
    with pytest.raises(ScriptStopped, match=r"model\.invoke\(\) inside the loop"):
        for _ in range(FAR_TOO_OFTEN):
            with contextlib.suppress(ToolError):
                tool(*args.get(name, ["?"]))
    assert find_address("School") == "9 Chapel Lane"  # the next cell works


def test_tools_may_be_called_any_number_of_times_while_the_model_is_too():
    found = []
    loop(
        ScriptedModel(repeat(ASK)), 3, lambda: found.extend(map(find_address, ["School"] * 60_000))
    )
    assert len(found) == 180_000


@pytest.mark.parametrize("exercise", [2, 3])
def test_a_try_it_cell_stops_a_loop_that_never_asks_the_model_again(exercise):
    cells = json.loads((ROOT / f"exercises/exercise-{exercise}.ipynb").read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    try_it = next(source for source in code if "ScriptedModel(" in source)
    with pytest.raises(ScriptStopped, match="endless loop"):
        exec("\n".join([code[0], NEVER_ASKS_AGAIN, try_it]), {})


@pytest.mark.parametrize("kind", [Trainee, Skimmer])
def test_the_pretend_models_stop_an_endless_loop(kind):
    model = kind()
    with pytest.raises(ScriptStopped, match=f"The {kind.__name__} was called"):
        for _ in range(FAR_TOO_OFTEN):
            model.invoke([TASK])


def test_the_pretend_web_stops_endless_retries():
    async def retry(client):
        for _ in range(11_000):
            with contextlib.suppress(Exception):
                await client.get("https://nowhere.example/")

    with pytest.raises(ScriptStopped, match="10,000 times"):
        asyncio.run(retry(Web({}).client()))
