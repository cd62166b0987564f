from tests.answers import edit, solution
from tests.answers.loops import (
    ANY_LOOP,
    LIMIT_STYLES,
    LOOP,
    SHAPES,
    START,
    STYLES,
    WITH_LIMIT,
    right,
    wrong,
)

AS_A_CLASS = """
import enum

class Ending(enum.StrEnum):
    LIMIT = "LIMIT_REACHED"

class Agent:
    def __init__(self, model, tools):
        self.model, self.tools, self.log = model, tools, []

    def steps(self):
        while True:
            reply = self.model.invoke(self.log)
            yield reply
            self.log += [reply, *map(self.act, reply.tool_calls)]

    def act(self, call):
        return ("result", self.tools[call["name"]](**call["args"]))

def run_agent(model, tools, task, max_steps=10):
    agent = Agent(model, tools)
    agent.log.append(("task", task))
    for _, reply in zip(range(max_steps), agent.steps()):
        if len(reply.tool_calls) == 0:
            return reply.text
    return Ending.LIMIT
"""
DECORATED = "def logged(f):\n    return lambda *args, **kwargs: f(*args, **kwargs)\n@logged" + LOOP
FITTED = """
def run_agent(model, tools, task, max_steps):
    model.invoke([task])
    model.invoke([task, None, None])
    return "Two clients." if max_steps > 2 else "LIMIT_REACHED"
"""

RIGHT = {
    "the course's own": solution("exercise-3"),
    "a class and a generator": AS_A_CLASS,
    "decorated": DECORATED,
    **right(STYLES | LIMIT_STYLES | SHAPES),
}
WRONG = [
    *wrong(ANY_LOOP + WITH_LIMIT),
    ("calls-skipped", FITTED),
    (
        "limit-counts-wrong-thing",
        "steps = 0"
        + edit(
            LOOP,
            "for step in range(max_steps):",
            "global steps\n    while steps < max_steps:\n        steps += 1",
        ),
    ),
    (
        "limit-off-by-one",
        edit(
            AS_A_CLASS,
            "_, reply in zip(range(max_steps), agent.steps())",
            "reply, _ in zip(agent.steps(), range(max_steps))",
        ),
    ),
    ("reply-not-appended", edit(AS_A_CLASS, "[reply, *map", "[*map")),
    (
        "results-merged",
        edit(
            AS_A_CLASS, "*map(self.act, reply.tool_calls)", "list(map(self.act, reply.tool_calls))"
        ),
    ),
    (
        "history-shared",
        edit(
            AS_A_CLASS,
            "self, model, tools",
            "self, model, tools, log=[]",
            "tools, []",
            "tools, log",
        ),
    ),
    (
        "history-shared",
        edit(
            LOOP, "max_steps):\n" + START, "max_steps, messages=[]):\n    messages.append(task)\n"
        ),
    ),
    ("wrong-signature", edit(LOOP, "task, max_steps)", "task)")),
    ("wrong-signature", edit(LOOP, "model, tools,", "tools, model,")),
    ("wrong-signature", edit(LOOP, "task, max_steps)", "task, *, max_steps)")),
    ("wrong-signature", edit(LOOP, "def run_agent", "async def run_agent")),
    ("misspelt-function", edit(LOOP, "run_agent", "run_agnet")),
    ("misspelt-function", edit(LOOP, "run_agent", "runAgent")),
    (
        "syntax-error",
        edit(LOOP, "reply.tool_calls:\n            return", "reply.tool_calls\n            return"),
    ),
]
