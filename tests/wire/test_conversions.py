"""Exercise 14's answers, through the official SDKs, against a server on loopback."""

import base64
import json

import pytest

from grader import ModelError, ModelReply, ScriptedModel
from grader.kit.openai_model import OpenAIModel
from grader.kit.sdk_models import AnthropicModel, GeminiModel
from grader.kit.world import PostOffice, next_ferry
from tests.answers import ex14_wire_formats as answers
from tests.wire import solved
from tests.wire.server import HANG_UP, Answer, candidate, completion, function, message

anthropic = pytest.importorskip("anthropic")
genai = pytest.importorskip("google.genai")

run_agent = solved("exercise-4")["run_agent"]
TOOLS = PostOffice().tools
TASK = [{"role": "user", "content": "When are the ferries?"}]
SIGNATURE = base64.b64encode(b"\xfb\xff\xfe is not text").decode()
THINKING = {"type": "thinking", "thinking": "Two ports.", "signature": SIGNATURE}
both = pytest.mark.parametrize("provider", ["anthropic", "gemini"])


def use(id, name, **args):
    return {"type": "tool_use", "id": id, "name": name, "input": args}


def says(provider, text, reason=None):
    if provider == "anthropic":
        return message({"type": "text", "text": text}, reason=reason or "end_turn")
    return candidate({"text": text}, reason=reason or "STOP")


SCRIPTS = {
    "anthropic": [
        message(
            THINKING, use("t1", "next_ferry", port="Skerry"), use("t2", "next_ferry", port="Mu")
        ),
        message(THINKING, use("t3", "count_clients")),
        says("anthropic", "Done."),
    ],
    "gemini": [
        candidate(
            {"text": "Two ports.", "thought": True},
            {"functionCall": {"name": "next_ferry", "args": {"port": "Skerry"}}}
            | {"thoughtSignature": SIGNATURE},
            {"functionCall": {"name": "next_ferry", "args": {"port": "Mu"}}},
        ),
        candidate(
            {"functionCall": {"name": "count_clients", "id": "g1"}, "thoughtSignature": SIGNATURE}
        ),
        says("gemini", "Done."),
    ],
}


def gemini_client(server):
    return genai.Client(vertexai=False, api_key="test-key", http_options={"base_url": server.url})


def connect(server, provider, *script, source=answers.BASE):
    server.script += script
    code = {}
    exec(source, code)
    conversions = code[f"to_{provider}"], code[f"from_{provider}"]
    if provider == "gemini":
        return GeminiModel(gemini_client(server), "m", TOOLS, *conversions)
    client = anthropic.Anthropic(api_key="test-key", base_url=server.url)
    return AnthropicModel(client, "m", TOOLS, *conversions)


@both
@pytest.mark.parametrize("style", answers.RIGHT)
def test_the_loop_runs_on_each_right_answer(server, provider, style):
    model = connect(server, provider, *SCRIPTS[provider], source=answers.RIGHT[style])
    assert run_agent(model, TOOLS, "When are the ferries?", 5) == "Done."
    last = json.dumps(server.requests[-1])
    assert "at 17:05" in last and "No ferry sails" in last and "pay_refund" in last
    assert ('"is_error": true' if provider == "anthropic" else '{"error": "No ferry') in last


@both
def test_a_history_survives_being_saved_as_json(server, provider):
    model = connect(server, provider, *SCRIPTS[provider])
    saving = ScriptedModel([lambda messages: model.invoke(json.loads(json.dumps(messages)))] * 3)
    assert run_agent(saving, TOOLS, "When are the ferries?", 5) == "Done."


@both
def test_a_history_begun_on_another_provider_is_accepted(server, provider):
    ask = completion(None, function("next_ferry", '{"port": "Skerry"}', "functions.ferry:0"))
    server.script += [ask, ask]
    first = OpenAIModel(f"{server.url}/v1", "m", TOOLS)
    second = connect(server, provider, says(provider, "Done."))
    fallback = ScriptedModel([first.invoke, first.invoke, second.invoke])
    assert run_agent(fallback, TOOLS, "When?", 5) == "Done."


@pytest.mark.parametrize(
    ("provider", "old", "new", "refusal"),
    [
        ("anthropic", answers.A_OWN, "None", "thinking block first"),
        (
            "anthropic",
            '"content": answers}',
            '"content": answers[:1]}',
            "must hold the tool_result",
        ),
        ("anthropic", 'use["id"]', '"c1"', "must hold the tool_result"),
        ("anthropic", '"user", "content": answers', '"tool", "content": answers', "no role"),
        ("gemini", answers.G_OWN, "None", "missing its thought_signature"),
        ("gemini", '"parts": answers}', '"parts": answers[:1]}', "2 function responses, not 1"),
        ("gemini", '("name", "id")', '("name",)', "name and id"),
        ("gemini", 'else "model"', 'else "assistant"', "no role"),
    ],
)
def test_the_server_refuses_a_wrong_answer(server, provider, old, new, refusal):
    model = connect(
        server, provider, *SCRIPTS[provider], source=answers.edit(answers.BASE, old, new)
    )
    with pytest.raises(ModelError, match=refusal) as caught:
        run_agent(model, TOOLS, "When are the ferries?", 5)
    assert not caught.value.retryable


@both
def test_a_system_message_goes_in_a_field_of_its_own(server, provider):
    model = connect(server, provider, says(provider, "Soon."))
    assert model.invoke([{"role": "system", "content": "Be brief."}, *TASK]).text == "Soon."
    field = "system" if provider == "anthropic" else "systemInstruction"
    assert "Be brief." in json.dumps(server.requests[0][field])


@pytest.mark.parametrize(
    ("provider", "reason"), [("anthropic", "max_tokens"), ("gemini", "MAX_TOKENS")]
)
def test_a_cut_off_reply(server, provider, reason):
    reply = connect(server, provider, says(provider, "The fer", reason)).invoke(TASK)
    assert (reply.text, reply.cut_off) == ("The fer", True)


def test_gemini_with_nothing_to_say(server):
    blocked = {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
    model = connect(server, "gemini", candidate(reason="MAX_TOKENS"), blocked)
    assert model.invoke(TASK) == ModelReply(cut_off=True, provider_data={"gemini": []})
    with pytest.raises(ModelError, match="PROHIBITED_CONTENT"):
        model.invoke(TASK)


@both
@pytest.mark.parametrize(
    ("answer", "retryable", "retry_after"),
    [
        (Answer(429, {"error": {"code": 429}}, {"retry-after": 3}), True, 3),
        (Answer(503, {"error": {"code": 503}}), True, None),
        (Answer(401, {"error": {"code": 401}}), False, None),
        (HANG_UP, True, None),
    ],
)
def test_a_failure_is_a_model_error_after_one_request(
    server, provider, answer, retryable, retry_after
):
    with pytest.raises(ModelError) as caught:
        connect(server, provider, answer, answer, answer).invoke(TASK)
    assert (caught.value.retryable, caught.value.retry_after) == (retryable, retry_after)
    assert len(server.requests) == 1


class TestWhatTheLessonSaysOfGeminisOwnLoop:
    def run(self, server, tool, *script):
        server.script += script
        client = gemini_client(server)
        return client.chats.create(model="m", config={"tools": [tool]}).send_message("When?")

    def ask(self, name="next_ferry", port="Skerry"):
        return candidate({"functionCall": {"name": name, "args": {"port": port}}})

    def test_it_stops_after_ten_requests_with_no_text(self, server):
        response = self.run(server, next_ferry, *[self.ask()] * 20)
        assert (len(server.requests), response.text) == (10, None)

    def test_it_tells_the_model_of_a_defect(self, server):
        def next_ferry(port: str) -> str:
            return port + 1

        self.run(server, next_ferry, self.ask(), says("gemini", "Sorry."))
        assert "can only concatenate" in json.dumps(server.requests[1])

    def test_it_tells_the_model_of_a_tool_error(self, server):
        self.run(server, next_ferry, self.ask(port="Mu"), says("gemini", "Sorry."))
        assert "No ferry sails" in json.dumps(server.requests[1])

    def test_an_unknown_tool_ends_the_run(self, server):
        with pytest.raises(KeyError, match="track_parcel"):
            self.run(server, next_ferry, self.ask("track_parcel"))
