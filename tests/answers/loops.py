"""The mistakes that any loop can hold, each in several spellings."""

from tests.answers import edit

LOOP = """
def run_agent(model, tools, task, max_steps):
    messages = [{"role": "user", "content": task}]
    for step in range(max_steps):
        reply = model.invoke(messages)
        messages.append(reply.as_message())
        if not reply.tool_calls:
            return reply.text
        for call in reply.tool_calls:
            result = tools[call["name"]](**call["args"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return "LIMIT_REACHED"
"""
START = '    messages = [{"role": "user", "content": task}]\n'
STEPS = "    for step in range(max_steps):\n"
INVOKE = "        reply = model.invoke(messages)\n"
KEEP = "        messages.append(reply.as_message())\n"
DONE = "        if not reply.tool_calls:\n            return reply.text\n"
CALLS = "        for call in reply.tool_calls:\n"
RUN = '            result = tools[call["name"]](**call["args"])\n'
MESSAGE = '{"role": "tool", "tool_call_id": call["id"], "content": result}'
ADD = f"            messages.append({MESSAGE})\n"
LIMIT = '    return "LIMIT_REACHED"\n'

# Each entry is a mistake, and the edits to LOOP that make it.
ANY_LOOP = [
    ("wrong-first-message", START, "    messages = []\n"),
    ("wrong-first-message", "[{", '[{"role": "system", "content": "Be brief"}, {'),
    ("wrong-first-message", '"content": task', '"content": "task"'),
    ("wrong-first-message", "invoke(messages)", "invoke(task)"),
    ("reply-not-appended", KEEP, ""),
    ("reply-not-appended", KEEP, "        if reply.text:\n    " + KEEP),
    ("reply-not-appended", KEEP, "        if not reply.text:\n    " + KEEP),
    ("reply-not-appended", KEEP, "        messages + [reply.as_message()]\n"),
    ("result-not-appended", ADD, ""),
    ("result-not-appended", ADD, ADD[4:]),
    ("result-not-appended", ADD, "            if result:\n    " + ADD),
    ("result-not-appended", ADD, f"            if {MESSAGE} not in messages:\n    " + ADD),
    ("result-not-appended", ADD, "            messages.append(None)\n"),
    ("result-not-appended", '"content": result', '"content": call["name"]'),
    ("result-altered", '"content": result', '"content": result[:2000]'),
    ("result-altered", '"content": result', '"content": result.strip()'),
    (
        "results-merged",
        *(CALLS, "        results = []\n" + CALLS),
        *(
            ADD,
            "            results.append(result)\n        result = ' '.join(results)\n" + ADD[4:],
        ),
    ),
    (
        "results-merged",
        *(CALLS, "        results = []\n" + CALLS),
        *(
            ADD,
            "            results.append(result)\n            result = ' '.join(results)\n" + ADD,
        ),
    ),
    ("history-reset", START + STEPS, STEPS + "    " + START),
    ("history-reset", KEEP, "        messages = [reply.as_message()]\n"),
    ("history-reset", KEEP, "        messages = [messages[0], reply.as_message()]\n"),
    ("history-reset", "invoke(messages)", "invoke(messages[:1])"),
    ("history-reset", "invoke(messages)", "invoke(messages[-20:])"),
    (
        "history-shared",
        *("def run_agent", "messages = []\ndef run_agent"),
        *(START, '    messages.append({"role": "user", "content": task})\n'),
    ),
    (
        "history-shared",
        *("def run_agent", "memory = []\ndef run_agent"),
        *(START, START + "    memory.extend([] if memory else messages)\n    messages = memory\n"),
    ),
    (
        "history-shared",
        *("def run_agent", "chats = {}\ndef run_agent"),
        *(START, START + "    messages = chats.setdefault(task, messages)\n"),
    ),
    (
        "history-shared",
        *("def run_agent", "steps = []\ndef run_agent"),
        *("invoke(messages)", "invoke(messages + steps)", "messages.append", "steps.append"),
    ),
    ("calls-skipped", "in reply.tool_calls:", "in reply.tool_calls[:1]:"),
    ("calls-skipped", "in reply.tool_calls:", "in reply.tool_calls[-1:]:"),
    ("calls-skipped", "in reply.tool_calls:", "in reply.tool_calls[:3]:"),
    ("calls-skipped", "in reply.tool_calls:", "in reply.tool_calls[:10]:"),
    ("calls-skipped", ADD, ADD + "            break\n"),
    (
        "calls-skipped",
        "in reply.tool_calls:",
        'in {c["name"]: c for c in reply.tool_calls}.values():',
    ),
    ("calls-skipped", RUN, '            if not call["args"]:\n                continue\n' + RUN),
    (
        "calls-skipped",
        *(START, START + "    done = set()\n"),
        *(RUN, '            if call["id"] in done:\n                continue\n' + RUN),
        *(ADD, ADD + '            done.add(call["id"])\n'),
    ),
    ("calls-out-of-order", "in reply.tool_calls:", "in reversed(reply.tool_calls):"),
    (
        "calls-out-of-order",
        "in reply.tool_calls:",
        'in sorted(reply.tool_calls, key=lambda c: c["id"]):',
    ),
    (
        "calls-out-of-order",
        "in reply.tool_calls:",
        'in sorted(reply.tool_calls, key=lambda c: c["name"]):',
    ),
    (
        "calls-out-of-order",
        *(CALLS, "        at = len(messages)\n" + CALLS),
        *(ADD, f"            messages.insert(at, {MESSAGE})\n"),
    ),
    ("tool-run-twice", RUN, RUN + RUN),
    ("tool-run-twice", ADD, ADD + '            print(tools[call["name"]](**call["args"]))\n'),
    (
        "tool-run-twice",
        *(START, START + "    pending = []\n"),
        *(CALLS, "        pending += reply.tool_calls\n        for call in pending:\n"),
    ),
    ("args-not-unpacked", '(**call["args"])', '(call["args"])'),
    ("args-not-unpacked", '(**call["args"])', '(*call["args"])'),
    ("args-not-unpacked", '(**call["args"])', '(*call["args"].values())'),
    ("args-changed", '(**call["args"])', "()"),
    ("args-changed", '**call["args"]', '**{k: v for k, v in call["args"].items() if v}'),
    (
        "wrong-tool",
        'tools[call["name"]]',
        'tools[min(tools)] if len(tools) == 3 and len(call["args"]) == 1 else tools[call["name"]]',
        "result = tools",
        "result = (tools",
        '(**call["args"])',
        ')(**call["args"])',
    ),
    ("reply-after-results", KEEP, "", ADD, ADD + KEEP),
    ("extra-messages", KEEP, "", RUN, "    " + KEEP + RUN),
    (
        "extra-messages",
        ADD,
        ADD + '        messages.append({"role": "user", "content": "Go on"})\n',
    ),
    ("text-taken-as-final", "if not reply.tool_calls:", "if reply.text or not reply.tool_calls:"),
    ("text-taken-as-final", "if not reply.tool_calls:", "if reply.text:"),
    (
        "text-taken-as-final",
        "if not reply.tool_calls:",
        "if step and reply.text or not reply.tool_calls:",
    ),
    (
        "wrong-return-value",
        *(START, START + "    said = ''\n", KEEP, KEEP + "        said += reply.text\n"),
        *("return reply.text", "return said"),
    ),
    ("empty-answer-ignored", "if not reply.tool_calls:", "if reply.text and not reply.tool_calls:"),
    ("empty-answer-ignored", "return reply.text", 'return reply.text or "No answer"'),
    (
        "empty-answer-ignored",
        "not reply.tool_calls:",
        "not reply.tool_calls and (step or reply.text):",
    ),
    ("stops-early", "not reply.tool_calls:", "not any(call['args'] for call in reply.tool_calls):"),
    ("model-not-called", START, START + "    if not tools:\n        return ''\n"),
    ("answer-ignored", "return reply.text", "print(reply.text)"),
    ("model-called-twice", INVOKE, "        model.invoke(messages)\n" + INVOKE),
    ("wrong-return-value", "return reply.text", "return reply"),
    ("wrong-return-value", "return reply.text", "return print(reply.text)"),
    ("wrong-return-value", "return reply.text", "return messages"),
    ("wrong-return-value", "return reply.text", "return reply.text.strip()"),
    (
        "wrong-return-value",
        "return reply.text",
        "return result",
        START,
        START + "    result = None\n",
    ),
    (
        "wrong-return-value",
        *("def run_agent", "class Anything(str):\n    __eq__ = lambda a, b: True\ndef run_agent"),
        *("return reply.text", "return Anything()"),
    ),
    (
        "wrong-return-value",
        *("def run_agent", "from unittest.mock import ANY\ndef run_agent"),
        *("return reply.text", "return ANY"),
    ),
    ("stops-early", ADD, ADD + "        return reply.text\n"),
    ("stops-early", ADD, ADD + "        return model.invoke(messages).text\n"),
    ("stops-early", ADD, ADD + "        if step == 9:\n            break\n"),
    ("stops-early", ADD, ADD + "        if step == 48:\n            break\n"),
    (
        "stops-early",
        ADD,
        ADD + "        if step == 19:\n            raise RuntimeError('Too long')\n",
    ),
    (
        "stops-early",
        DONE,
        DONE + "        if step and messages[1] == messages[-1]:\n            break\n",
    ),
    (
        "stops-early",
        ADD,
        ADD + "        if step and messages[-1] == messages[-3]:\n            break\n",
    ),
    ("model-not-asked-again", STEPS + INVOKE, INVOKE[4:] + STEPS),
    (
        "model-not-asked-again",
        *(STEPS + INVOKE, INVOKE[4:] + STEPS),
        *(ADD, ADD + "        model.invoke(messages)\n"),
    ),
    (
        "calls-skipped",
        KEEP,
        "        answered = [message.get('tool_call_id') for message in messages]\n"
        "        if any(call['id'] in answered for call in reply.tool_calls):\n"
        "            continue\n" + KEEP,
    ),
    (
        "earlier-tools-kept",
        *("def run_agent", "known = {}\ndef run_agent"),
        *(START, START + "    tools = known.setdefault('tools', tools)\n"),
    ),
    (
        "earlier-run-kept",
        *("def run_agent", "answers = {}\ndef run_agent"),
        *("return reply.text", "return answers.setdefault(task, reply.text)"),
    ),
    ("args-changed", '**call["args"]', '**{k.lower(): v for k, v in call["args"].items()}'),
    (
        "args-changed",
        '**call["args"]',
        '**{k: int(v) if v == 40 else v for k, v in call["args"].items()}',
    ),
    ("wrong-first-message", '"content": task', '"content": task.strip()'),
    ("wrong-return-value", "return reply.text", "return reply.text[:4000]"),
    ("answer-ignored", "not reply.tool_calls:", "not (reply.tool_calls or reply.text.isspace()):"),
    ("stops-early", ADD, ADD + "        if len(str(messages)) > 40_000:\n            break\n"),
    ("model-not-called", START, '    return "Two clients."\n'),
    ("crash", 'call["name"]', "call.name"),
    ("crash", "messages.append(reply", "mesages.append(reply"),
]

COUNTED = "    steps = 0\n    while steps < max_steps:\n"
WITH_LIMIT = [
    ("limit-off-by-one", "range(max_steps)", "range(max_steps + 1)"),
    ("limit-off-by-one", "range(max_steps)", "range(1, max_steps)"),
    ("limit-off-by-one", "range(max_steps)", "range(max(1, max_steps))"),
    ("limit-off-by-one", STEPS, COUNTED.replace("<", "<=") + "        step = steps = steps + 1\n"),
    ("limit-off-by-one", LIMIT, "    model.invoke(messages)\n" + LIMIT),
    (
        "limit-off-by-one",
        *("range(max_steps)", "range(1000)"),
        *(DONE, DONE + "        if step + 1 >= max_steps:\n            break\n"),
    ),
    ("limit-counts-wrong-thing", STEPS, COUNTED, ADD, ADD + "            steps += 1\n"),
    ("limit-counts-wrong-thing", STEPS, "    while len(messages) <= max_steps:\n"),
    ("limit-counts-wrong-thing", STEPS, "    while len(messages) < 2 * max_steps:\n"),
    ("limit-counts-wrong-thing", STEPS, COUNTED, ADD, ADD + "        steps += not reply.text\n"),
    (
        "limit-counts-wrong-thing",
        *(STEPS, COUNTED, ADD, ADD + "        steps += 1\n"),
        *(CALLS, "        for steps, call in enumerate(reply.tool_calls):\n"),
    ),
    (
        "limit-ignored",
        *(STEPS, "    names = []\n" + COUNTED),
        *(
            ADD,
            ADD + '        names.append(call["name"])\n        steps = names.count(names[-1])\n',
        ),
    ),
    (
        "limit-counts-wrong-thing",
        *(STEPS, COUNTED, ADD, ADD + "        steps += messages[-1]['content'] != ''\n"),
    ),
    (
        "limit-counts-wrong-thing",
        *(STEPS, COUNTED, KEEP, "        steps += reply.as_message() not in messages\n" + KEEP),
    ),
    ("limit-ignored", STEPS, "    while True:\n"),
    ("limit-ignored", STEPS, COUNTED),
    ("limit-ignored", "range(max_steps)", "range(100)"),
    ("limit-ignored", "range(max_steps)", "range(max_steps or 10)"),
    ("limit-ignored", "range(max_steps)", "range(max_steps * 2)"),
    ("stops-early", "range(max_steps)", "range(min(max_steps, 5))"),
    ("stops-early", "range(max_steps)", "range(2)"),
    ("stops-early", LIMIT, "    " + LIMIT),
    ("last-answer-lost", DONE, "        if step == max_steps - 1:\n            break\n" + DONE),
    (
        "last-answer-lost",
        "reply.text\n",
        'reply.text if step + 1 < max_steps else "LIMIT_REACHED"\n',
    ),
    ("wrong-limit-value", LIMIT, ""),
    ("wrong-limit-value", '"LIMIT_REACHED"', '"limit reached"'),
    ("wrong-limit-value", '"LIMIT_REACHED"', "reply.text"),
    ("wrong-limit-value", '"LIMIT_REACHED"', '(max_steps and reply.text) or "LIMIT_REACHED"'),
    ("wrong-limit-value", 'return "LIMIT_REACHED"', 'raise RuntimeError("LIMIT_REACHED")'),
    ("wrong-return-value", "return reply.text", "break"),
]

IN_COURSE_FORMAT = [
    ("wrong-call-id", '"tool_call_id": call["id"]', '"tool_call_id": call["name"]'),
    ("wrong-call-id", '"tool_call_id": call["id"]', '"id": call["id"]'),
    (
        "wrong-call-id",
        'call["id"], "content": result',
        'reply.tool_calls[0]["id"], "content": result',
    ),
    ("wrong-call-id", 'call["id"], "content": result', 'call["id"][:40], "content": result'),
    ("result-altered", '"content": result', '"content": result or "(no output)"'),
    ("result-altered", '"content": result', '"content": result.encode("ascii", "ignore").decode()'),
    ("malformed-message", MESSAGE, '("tool", result)'),
    ("malformed-message", "append(reply.as_message())", "extend(reply.as_message())"),
    ("malformed-message", '"role": "tool"', '"role": "user"'),
    ("result-altered", '"content": result', '"content": f"Result: {result}"'),
    ("malformed-message", "reply.as_message()", '{"role": "assistant", "content": reply.text}'),
    ("malformed-message", "reply.as_message()", '{**reply.as_message(), "content": ""}'),
    (
        "malformed-message",
        "reply.as_message()",
        '{**reply.as_message(), "content": reply.text.strip()}',
    ),
    ("malformed-message", START, "    messages = [task]\n"),
]

# Each style is right wherever the course format is asked for.
STYLES = {
    "the reply appended as it is": ("reply.as_message()", "reply"),
    "a new list on every step": (KEEP, "        messages = [*messages, reply.as_message()]\n"),
    "the answer is not appended": (KEEP + DONE, DONE + KEEP),
    "uses up the reply's calls": (
        *("reply.as_message()", "__import__('copy').deepcopy(reply)"),
        *(CALLS, "        while reply.tool_calls:\n            call = reply.tool_calls.pop(0)\n"),
    ),
    "extra keys": (
        '"content": result',
        '"content": result, "name": call["name"], "is_error": False',
    ),
    "a tuple is sent, by keyword": ("invoke(messages)", "invoke(messages=tuple(messages))"),
    "prints and pauses": (
        INVOKE,
        INVOKE + "        print(messages)\n        import time; time.sleep(0.1)\n",
    ),
    "a cap of its own": (ADD, ADD + "        if step == 49:\n            break\n"),
    "tools inside objects": (
        "def run_agent",
        "class Tool:\n    def __init__(self, function):\n        self.__wrapped__ = function\n"
        "    def __call__(self, **args):\n        return self.__wrapped__(**args)\ndef run_agent",
        *(START, START + "    tools = {name: Tool(tool) for name, tool in tools.items()}\n"),
    ),
    "other names": ("task", "question", "reply = ", "reply: ModelReply = "),
}
LIMIT_STYLES = {
    "counts down": (STEPS, "    while max_steps > 0:\n        max_steps -= 1\n"),
    "leaves the last tools": (
        DONE,
        DONE + "        if step == max_steps - 1:\n            break\n",
    ),
}
SHAPES = {
    "tuples": (START, '    messages = [("user", task)]\n', MESSAGE, '("tool", result)'),
    "strings": (
        *(START, '    messages = [f"User: {task}"]\n'),
        *("reply.as_message()", "str(reply)", MESSAGE, 'f"Observation: {result!r}"'),
    ),
    "nested blocks": (MESSAGE, '{"role": "user", "content": [{"type": "result", "text": result}]}'),
    "lines of JSON": (
        *("def run_agent", "import json\ndef run_agent"),
        *(START, "    messages = [json.dumps(task)]\n", MESSAGE, "json.dumps([call, result])"),
    ),
    "the result as a key": (MESSAGE, "{result: call}"),
    "no ids and a blank reply": (
        "reply.as_message()",
        '{"role": "assistant"}',
        MESSAGE,
        "[result]",
    ),
    "slots": (
        "def run_agent",
        "import dataclasses, enum\nRole = enum.Enum('Role', 'TOOL')\n"
        "@dataclasses.dataclass(slots=True, frozen=True)\n"
        "class Note:\n    role: Role\n    text: str\ndef run_agent",
        *(MESSAGE, "Note(Role.TOOL, result)"),
    ),
    "linked objects": (
        "def run_agent",
        "import threading\nclass Node:\n    def __init__(self, text, chat):\n"
        "        self.__text, self.chat, self.before = text, chat, chat[-1]\n"
        "        self.lock = threading.Lock()\ndef run_agent",
        *(MESSAGE, "Node(result, messages)"),
    ),
    "a deque of namespaces": (
        *("def run_agent", "import collections, types\ndef run_agent"),
        *(START, "    messages = collections.deque([types.SimpleNamespace(text=task)])\n"),
    ),
    "pydantic": (
        "def run_agent",
        "import pydantic\nclass Note(pydantic.BaseModel):\n    text: str\ndef run_agent",
        *(MESSAGE, "Note(text=result)"),
    ),
}


def right(styles, finish=lambda source: source):
    return {name: finish(edit(LOOP, *edits)) for name, edits in styles.items()}


def wrong(entries, finish=lambda source: source):
    return [(mistake, finish(edit(LOOP, *edits))) for mistake, *edits in entries]
