import subprocess
import sys

import pytest

from grader import (
    AllModelsFailed,
    ModelError,
    ModelReply,
    ScriptedModel,
    ScriptStopped,
    ToolError,
    draw,
)

CALL = {"name": "count_clients", "args": {"threshold": 1000}, "id": "c1"}


def test_the_kit_imports_nothing_else_of_the_package_nor_pytest():
    code = "import sys, grader; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("grader.")}
    assert ours == {"kit"}
    assert not {"pytest", "nbformat"} & set(loaded)


def test_the_errors_are_unrelated_and_keep_their_details():
    kinds = [ToolError, ModelError, AllModelsFailed]
    assert [issubclass(a, b) for a in kinds for b in kinds].count(True) == 3
    error = ToolError("No such parcel", "find_parcel")
    assert (str(error), error.message, error.tool_name) == ("No such parcel",) * 2 + (
        "find_parcel",
    )
    busy = ModelError("Busy")
    assert (busy.retryable, busy.retry_after) == (True, None)
    assert AllModelsFailed(iter([busy])).errors == [busy]


def test_a_model_keeps_each_list_as_it_was():
    model = ScriptedModel(iter([ModelReply(tool_calls=[CALL]), ModelReply("Two")]))
    messages = [{"role": "user", "content": "How many?"}]
    messages += [model.invoke(messages).as_message(), "2"]
    messages[0]["content"] = "changed"
    assert model.invoke(messages).text == "Two"
    assert model.seen_lengths == [1, 3]
    assert model.seen[0] == [{"role": "user", "content": "How many?"}]


def test_a_model_raises_the_exceptions_in_its_script_and_may_be_retried():
    busy = ModelError("Busy")
    model = ScriptedModel([busy, lambda messages: ModelReply(messages[0])])
    with pytest.raises(ModelError) as raised:
        model.invoke(["task"])
    assert raised.value is busy
    assert model.invoke(["task"]).text == "task"


@pytest.mark.parametrize(
    ("replies", "length", "says"),
    [(1, 3, "run out"), (2, 2, "should have been sent 3"), (2, 4, "should have been sent 3")],
)
def test_a_model_stops_a_run_that_goes_off_script(replies, length, says):
    model = ScriptedModel([ModelReply(tool_calls=[CALL])] * replies)
    model.invoke(["task"])
    with pytest.raises(ScriptStopped, match=says) as raised:
        model.invoke(["message"] * length)
    assert not isinstance(raised.value, Exception)
    assert model.stopped is raised.value
    assert model.seen_lengths == [1, length]


def test_the_growth_rule_can_be_turned_off():
    model = ScriptedModel([ModelReply(tool_calls=[CALL]), ModelReply("Two")], check_growth=False)
    model.invoke(["task"])
    assert model.invoke(["task"]).text == "Two"


def test_a_picture_shows_each_call_and_keeps_text_as_text():
    model = ScriptedModel([ModelReply("<script>", [CALL])])
    model.invoke([{"role": "<img>", "content": "<b>bold"}, object()])
    for html in (model._repr_html_(), draw(model.seen[0], "<script>")._repr_html_()):
        assert "&lt;b&gt;bold" in html
        assert "<script>" not in html
        assert "<img>" not in html
    assert "count_clients(threshold=1000)" in repr(model)
