"""Records lesson 14's runs on a real model: `python -m tests.wire.record BASE_URL MODEL`."""

import json
import sys
from pathlib import Path

from grader.kit.openai_model import OpenAIModel
from grader.kit.world import find_address, find_parcel, next_ferry
from tests.wire import solved

RECORDING = Path(__file__).parents[2] / "lessons" / "14-recorded-runs.json"
TOOLS = {tool.__name__: tool for tool in (find_parcel, next_ferry, find_address)}
OPTIONS = {"temperature": 0, "max_tokens": 100}
MAX_STEPS = 4
TASKS = [
    "When does the next ferry leave Skerry?",
    "Where is parcel P-101?",
    "Where is parcel 103?",
    "What is the address of the client Bakery?",
    "What are the addresses of the Bakery and the School?",
    "Find parcel P-103, then tell me when the next ferry leaves the port where it is waiting.",
]


class Recorder(OpenAIModel):
    """Keeps each request's messages, and the server's response as it came."""

    def __init__(self, base_url, model):
        super().__init__(base_url, model, TOOLS, repairs=0, **OPTIONS)
        self.steps = []

    def _post(self, sent, key):
        body = super()._post(sent, key)
        self.steps.append({"sent": sent, "response": json.loads(body)})
        return body


def record(base_url, model):
    run_agent = solved("exercise-4")["run_agent"]
    runs = {}
    for task in TASKS:
        recorder = Recorder(base_url, model)
        print(task, "->", run_agent(recorder, TOOLS, task, MAX_STEPS))
        runs[task] = recorder.steps
    recording = {"model": model, "options": OPTIONS, "tools": list(TOOLS), "runs": runs}
    RECORDING.write_text(json.dumps(recording, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(*sys.argv[1:])
