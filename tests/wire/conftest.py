import os

import pytest

from tests.wire.server import Server


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    """No key, address or proxy of the person running the tests reaches an SDK."""
    for name in list(os.environ):
        theirs = name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_"))
        if theirs or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with Server() as running:
        yield running
