from tests.answers import solution
from tests.answers.loops import ANY_LOOP, LIMIT, SHAPES, STYLES, right, wrong


def unlimited(source):
    source = source.replace(", max_steps):", "):").replace(LIMIT, "")
    return source.replace("range(max_steps)", "__import__('itertools').count()")


RECURSIVE = """
def run_agent(model, tools, task, history=None):
    history = history or [task]
    reply = model.invoke(history)
    results = [tools[call["name"]](**call["args"]) for call in reply.tool_calls]
    return run_agent(model, tools, task, [*history, reply, *results]) if results else reply.text
"""

RIGHT = {
    "the course's own": solution("exercise-2"),
    "recursive": RECURSIVE,
    **right(STYLES | SHAPES, unlimited),
}
WRONG = [
    *wrong(ANY_LOOP, unlimited),
    ("history-reset", RECURSIVE.replace("[*history, reply", "[reply")),
    ("reply-not-appended", RECURSIVE.replace("reply, *results", "*results")),
    ("results-merged", RECURSIVE.replace("*results]", "results]")),
    ("reply-after-results", RECURSIVE.replace("reply, *results", "*results, reply")),
]
