from tests.answers import edit, solution

BASE = """
def run_tool_call(tools, call):
    result = tools[call["name"]](**call["args"])
    return {"role": "tool", "tool_call_id": call["id"], "content": result}

def take_turn(model, tools, messages):
    reply = model.invoke(messages)
    messages.append(reply.as_message())
    for call in reply.tool_calls:
        messages.append(run_tool_call(tools, call))
    return reply
"""
RUN = '    result = tools[call["name"]](**call["args"])\n'
INVOKE = "    reply = model.invoke(messages)\n"
KEEP = "    messages.append(reply.as_message())\n"
CALLS = "    for call in reply.tool_calls:\n"
ADD = "        messages.append(run_tool_call(tools, call))\n"
MESSAGE = '{"role": "tool", "tool_call_id": call["id"], "content": result}'

RIGHT = {
    "the course's own": solution("exercise-1"),
    "plain": BASE,
    "one extension": edit(
        BASE,
        KEEP + CALLS + ADD,
        "    messages += [reply, *(run_tool_call(tools, c) for c in reply.tool_calls)]\n",
    ),
    "a slice, a copy and extra keys": edit(
        BASE,
        *("invoke(messages)", "invoke(list(messages))"),
        *(KEEP, '    messages[len(messages):] = [dict(reply.as_message(), name="me")]\n'),
        *('"content": result', '"content": result, "is_error": False'),
    ),
    "no tool_calls key on an answer": edit(
        BASE,
        "reply.as_message()",
        'reply if reply.tool_calls else {"role": "assistant", "content": reply.text}',
    ),
}
WRONG = [
    (mistake, edit(BASE, *edits))
    for mistake, *edits in [
        ("args-not-unpacked", "**call", "call"),
        ("calls-skipped", "in reply.tool_calls:", "in reply.tool_calls[:10]:"),
        (
            "malformed-message",
            "reply.as_message()",
            "dict(reply.as_message(), content=reply.text.strip())",
        ),
        ("args-not-unpacked", '**call["args"]', '*call["args"].values()'),
        ("args-changed", 'call["args"]', '{k: v for k, v in call["args"].items() if v != " "}'),
        ("result-altered", '"content": result', '"content": result[:10_000]'),
        ("wrong-call-id", 'call["id"]', 'call["id"].lower()'),
        (
            "earlier-tools-kept",
            *("(tools, call):", "(tools, call, known={}):"),
            *('tools[call["name"]]', 'known.setdefault("tools", tools)[call["name"]]'),
        ),
        (
            "other-messages-sent",
            "invoke(messages)",
            'invoke([{**m, "content": m["content"][:2000]} for m in messages])',
        ),
        ("reply-not-appended", KEEP, "    if reply.as_message() not in messages:\n    " + KEEP),
        ("tool-run-twice", RUN, RUN + RUN),
        ("tool-run-twice", ADD, "        run_tool_call(tools, call)\n" + ADD),
        ("calls-skipped", RUN, '    result = "2"\n'),
        ("calls-skipped", "in reply.tool_calls", "in reply.tool_calls[:1]"),
        ("calls-skipped", ADD, ADD + "        return reply\n"),
        ("calls-out-of-order", "in reply.tool_calls", "in reply.tool_calls[::-1]"),
        ("wrong-call-id", 'call["id"]', 'call["name"]'),
        ("wrong-call-id", 'call["id"]', '"c1"'),
        ("wrong-call-id", '"tool_call_id": call["id"], ', ""),
        ("malformed-message", '"tool"', '"function"'),
        ("malformed-message", '"content": result', '"result": result'),
        ("malformed-message", '"content": result', '"content": result or None'),
        ("malformed-message", "reply.as_message()", "reply.text"),
        ("malformed-message", "reply.as_message()", "reply.as_message"),
        ("success-marked-error", '"content": result', '"content": result, "is_error": not result'),
        ("wrong-return-value", MESSAGE, "result"),
        ("wrong-return-value", f"return {MESSAGE}", MESSAGE),
        ("wrong-return-value", "return reply", "return reply.text"),
        ("wrong-return-value", "return reply", "return messages"),
        ("wrong-return-value", "return reply", "return reply.as_message()"),
        ("wrong-return-value", "    return reply\n", ""),
        ("reply-not-appended", KEEP, ""),
        ("reply-not-appended", KEEP, "    if reply.tool_calls:\n    " + KEEP),
        ("reply-after-results", KEEP, "", ADD, ADD + KEEP),
        ("result-not-appended", ADD, "        run_tool_call(tools, call)\n"),
        (
            "results-merged",
            CALLS + ADD,
            "    if reply.tool_calls:\n"
            "        messages.append([run_tool_call(tools, c) for c in reply.tool_calls])\n",
        ),
        ("not-in-place", KEEP, "    messages = messages + [reply.as_message()]\n"),
        ("not-in-place", INVOKE, "    messages = list(messages)\n" + INVOKE),
        ("history-reset", "invoke(messages)", "invoke(messages[-1:])"),
        ("history-reset", "invoke(messages)", "invoke(messages[-20:])"),
        ("malformed-message", KEEP, "    messages += reply.as_message()\n"),
        (
            "tool-run-twice",
            "in reply.tool_calls",
            'in [c for m in messages for c in m.get("tool_calls", [])]',
        ),
        (
            "calls-skipped",
            *(
                INVOKE,
                '    old = [c for m in messages for c in m.get("tool_calls", [])]\n' + INVOKE,
            ),
            *("in reply.tool_calls", "in [c for c in reply.tool_calls if c not in old]"),
        ),
        ("history-reset", KEEP, "    messages[1:] = [reply]\n"),
        ("text-taken-as-final", CALLS, "    if reply.text:\n        return reply\n" + CALLS),
        ("model-called-twice", "return reply", "return model.invoke(messages)"),
        ("crash", "reply.tool_calls", 'reply["tool_calls"]'),
        (
            "not-written",
            INVOKE + KEEP + CALLS + ADD + "    return reply\n",
            "    raise NotImplementedError\n",
        ),
    ]
]
