"""Gemini gives its retry delay in the body of an error, by whichever route it is reached."""

import json

import pytest

from grader import ModelError
from grader.kit.openai_model import OpenAIModel
from grader.kit.sdk_models import GeminiModel
from tests.wire.server import Answer

pytest.importorskip("openai")
genai = pytest.importorskip("google.genai")


def refusal(delay, quota="RequestsPerMinute"):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.QuotaFailure",
            "violations": [{"quotaId": quota}],
        },
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    return {"error": {"code": 429, "message": "Slow down. " * 50, "details": details}}


@pytest.fixture(params=["its own SDK", "OpenAI's format"])
def failure(request, server):
    if request.param == "its own SDK":
        client = genai.Client(api_key="none", http_options={"base_url": server.url})
        turns = [{"role": "user", "parts": [{"text": "When?"}]}]
        model = GeminiModel(client, "small", {}, write=lambda _: turns, read=None)
    else:
        model = OpenAIModel(f"{server.url}/v1", "small")

    def failure(body, **headers):
        server.script.append(Answer(429, body, headers))
        with pytest.raises(ModelError) as caught:
            model.invoke([{"role": "user", "content": "When?"}])
        return caught.value.retryable, caught.value.retry_after

    return failure


def test_the_delay_is_read_in_seconds(failure):
    for delay, seconds in {"37s": 37, "0.25s": 0.25, "0s": 0, "-1s": None, "5ms": None}.items():
        assert failure(refusal(delay)) == (True, seconds)


def test_the_body_may_be_a_list_or_be_quoted_by_a_gateway(failure):
    raw = json.dumps(refusal("13s"), indent=2)
    assert failure([refusal("13s")]) == (True, 13)
    assert failure({"error": {"code": 429, "metadata": {"raw": raw}}}) == (True, 13)


def test_a_header_comes_first(failure):
    assert failure(refusal("13s"), **{"Retry-After": "0"}) == (True, 0)


def test_a_delay_does_not_make_a_spent_quota_worth_another_try(failure):
    assert failure([refusal("13s", "RequestsPerDay")]) == (False, 13)
