from tests.answers import edit, solution

BASE = solution("exercise-14")

ONE_PASS = """
import copy, re, uuid
from grader import ModelError, ModelReply

def from_anthropic(response):
    if response["stop_reason"] == "refusal":
        raise ModelError("refusal", False)
    reply = ModelReply()
    for block in response["content"]:
        if block["type"] == "text":
            reply.text += block["text"]
        elif block["type"] == "tool_use":
            reply.tool_calls.append(dict(id=block["id"], name=block["name"], args=block["input"]))
    reply.cut_off = response["stop_reason"] in {"max_tokens", "model_context_window_exceeded"}
    if response["content"]:
        reply.provider_data["anthropic"] = copy.deepcopy(response["content"])
    return reply

def to_anthropic(messages):
    out, renamed = [], {}
    used = {b.get("id") for m in messages for b in m.get("provider_data", {}).get("anthropic", [])}
    def add(role, blocks):
        if blocks and out and out[-1]["role"] == role:
            out[-1]["content"] += blocks
        elif blocks:
            out.append({"role": role, "content": list(blocks)})
    for m in messages:
        if m["role"] == "user":
            add("user", [{"type": "text", "text": m["content"]}])
        elif m["role"] == "tool":
            add("user", [{
                "type": "tool_result",
                "tool_use_id": renamed.get(m["tool_call_id"], m["tool_call_id"]),
                "content": [{"type": "text", "text": m["content"]}] if m["content"] else [],
                "is_error": m.get("is_error", False),
            }])
        elif "anthropic" in m.get("provider_data", {}):
            renamed = {}
            add("assistant", m["provider_data"]["anthropic"])
        else:
            blocks = [{"type": "text", "text": m["content"]}] if m["content"].split() else []
            for c in m["tool_calls"]:
                new = re.sub("[^a-zA-Z0-9_-]", "_", c["id"])
                while new in used:
                    new += "x"
                used.add(new)
                renamed[c["id"]] = new
                blocks.append(dict(type="tool_use", id=new, name=c["name"], input=c["args"]))
            add("assistant", blocks)
    return out

def from_gemini(response):
    try:
        [candidate] = response["candidates"]
    except KeyError:
        raise ModelError(str(response["prompt_feedback"]), retryable=False)
    why = candidate["finish_reason"]
    if why == "MALFORMED_FUNCTION_CALL":
        raise ModelError(why)
    if why != "STOP" and why != "MAX_TOKENS":
        raise ModelError(why, retryable=False)
    reply = ModelReply(cut_off=why == "MAX_TOKENS")
    for part in (candidate.get("content") or {}).get("parts") or []:
        reply.provider_data.setdefault("gemini", []).append(part)
        if "function_call" in part:
            reply.tool_calls.append({"args": {}, "id": uuid.uuid4().hex, **part["function_call"]})
        elif not part.get("thought"):
            reply.text += part["text"]
    return reply

def to_gemini(messages):
    out = []
    for before, m in zip([None, *messages], messages):
        if m["role"] == "user":
            out.append({"role": "user", "parts": [{"text": m["content"]}]})
        elif m["role"] == "assistant":
            parts = m.get("provider_data", {}).get("gemini")
            if parts is None:
                parts = [{"function_call": call} for call in m["tool_calls"]]
                if m["content"] and not m["content"].isspace():
                    parts.insert(0, {"text": m["content"]})
            waiting = [part["function_call"] for part in parts if "function_call" in part]
            if parts:
                out.append({"role": "model", "parts": parts})
        else:
            if before["role"] != "tool":
                out.append({"role": "user", "parts": []})
            call = waiting.pop(0)
            out[-1]["parts"].append({"function_response": {
                "name": call["name"],
                "id": call.get("id"),
                "response": {"error" if m.get("is_error") else "output": m["content"]},
            }})
    return out
"""

GENERATORS = (
    BASE
    + """
from itertools import count, groupby

class Writer:
    def __call__(self, messages):
        self.ids = (f"toolu_{n}" for n in count())
        return list(self.turns(messages))

    def turns(self, messages):
        for role, group in groupby(messages, lambda message: message["role"]):
            if role == "tool":
                yield {"role": "user", "content": tuple(map(self.result, self.asked, group))}
                continue
            for message in group:
                match message:
                    case {"role": "user", "content": text}:
                        yield {"role": "user", "content": text}
                    case {"provider_data": {"anthropic": [_, *_] as blocks}}:
                        yield self.reply(blocks)
                    case {"content": text, "tool_calls": []} if text.strip():
                        yield {"role": "assistant", "content": text}
                    case {"content": text, "tool_calls": [_, *_] as calls}:
                        said = [{"type": "text", "text": text}] * bool(text.strip())
                        yield self.reply(said + [self.use(**call) for call in calls])

    def use(self, name, args, id):
        return {"type": "tool_use", "id": next(self.ids), "name": name, "input": args}

    def reply(self, blocks):
        self.asked = [block["id"] for block in blocks if "id" in block]
        return {"role": "assistant", "content": blocks}

    def result(self, id, message):
        failed = bool(message.get("is_error"))
        return dict(type="tool_result", tool_use_id=id, content=message["content"], is_error=failed)

def to_anthropic(messages):
    return Writer()(messages)
"""
)

A_TEXT = '"".join(block["text"] for block in blocks if block["type"] == "text")'
A_USE = '        if block["type"] == "tool_use"\n'
A_CUT = 'reason in ("max_tokens", "model_context_window_exceeded")'
A_ID = 'f"call_{position}_{number}"'
A_OWN = 'message.get("provider_data", {}).get("anthropic")'
A_BLANK = 'message["content"]}] if message["content"].strip() else []\n    for number'
A_FLAG = '{**block, "is_error": True} if result.get("is_error") else block'
A_RESULTS = 'turns.append({"role": "user", "content": answers})'
A_REPLY = 'turns.append({"role": message["role"], "content": blocks})'
G_ID = 'call.get("id", f"gemini_{n}")'
G_PARTS = 'candidate.get("content", {}).get("parts", [])'
G_OWN = 'message.get("provider_data", {}).get("gemini")'
G_BLANK = 'if message["content"].strip() else []\n    for call'
G_LABEL = '{key: call[key] for key in ("name", "id") if key in call}'
G_OUTCOME = '"error" if result.get("is_error") else "output"'
G_RESULTS = 'turns.append({"role": "user", "parts": answers})'
G_BUILT = '{"name": call["name"], "args": call["args"]}'

MENDED_IDS = edit(
    BASE,
    A_ID,
    'f"{position}-{number}-" + "".join(filter(str.isalnum, ascii(call["id"])))',
)

RIGHT = {
    "the course's own": BASE,
    "one pass, merging turns and mending ids": ONE_PASS,
    "a class of generators, with plain strings": GENERATORS,
    "ids that keep a trace of the call's own": MENDED_IDS,
    "gemini is sent no empty args": edit(
        BASE, G_BUILT, '{key: call[key] for key in ("name", "args") if call[key]}'
    ),
    "gemini is sent the course's ids": edit(BASE, G_BUILT, "dict(call)"),
}

EDITS = {
    "messages-mutated": [
        ("        return own\n", "        return [own.pop(0) for _ in list(own)]\n"),
        ('call.get("args", {})', 'call.setdefault("args", {})'),
        ('if result.get("is_error") else block', 'if result.pop("is_error", False) else block'),
        (G_ID, 'call.setdefault("id", f"gemini_{n}")'),
    ],
    "not-repeatable": [
        (A_ID, '__import__("uuid").uuid4().hex'),
        (A_ID, f"'id' + str(hash({A_ID}))"),
        ("(messages):\n", "(messages, turns=[]):\n", "    turns = []\n", ""),
    ],
    "wrong-return-value": [
        ('return [turn for turn in turns if turn["parts"]]', 'return {"contents": turns}'),
        ('return [turn for turn in turns if turn["content"]]', "return None"),
        ('{"anthropic": blocks})', '{"anthropic": blocks}).as_message()'),
    ],
    "foreign-data-used": [
        (A_OWN, 'next(iter(message.get("provider_data", {}).values()), None)'),
        (G_OWN, 'next(iter(message.get("provider_data", {}).values()), None)'),
    ],
    "key-assumed": [
        ('if "candidates" not in response', 'if "prompt_feedback" in response'),
        ('call.get("args", {})', 'call["args"]'),
        (G_ID, 'call["id"]'),
        (G_PARTS, 'candidate["content"].get("parts", [])'),
        (G_PARTS, 'candidate.get("content", {"parts": []})["parts"]'),
        ('if "candidates" not in response', "if False"),
        ('result.get("is_error")', 'result["is_error"]'),
        (A_OWN, '"provider_data" in message and message["provider_data"]["anthropic"]'),
    ],
    "reply-as-failure": [
        (
            'if "candidates" not in response',
            'if "prompt_feedback" in response',
            '["block_reason"]',
            '.get("block_reason")',
        ),
        ('not in ("STOP", "MAX_TOKENS")', '!= "STOP"'),
        ('if reason == "refusal"', 'if reason == "refusal" or not blocks'),
        ('if reason == "refusal"', f'if reason not in ("end_turn", "tool_use") and not {A_CUT}'),
    ],
    "wrong-role": [
        ('else "model"', 'else "assistant"'),
        (A_RESULTS, A_RESULTS.replace("user", "tool")),
        (G_RESULTS, G_RESULTS.replace("user", "model")),
    ],
    "malformed-turn": [
        (
            '{outcome: result["content"]}',
            '{outcome: int(text) if (text := result["content"]).isdigit() else text}',
        ),
        ('"input": call["args"]', '"input": __import__("json").dumps(call["args"])'),
        ('"tool_use_id"', '"tool_call_id"'),
        ('{outcome: result["content"]}', 'result["content"]'),
        ('else "output"', 'else "result"'),
        (A_REPLY, 'turns.append({**message, "content": blocks})'),
        (A_FLAG, '{**block, "is_error": result.get("is_error")}'),
        ('return [turn for turn in turns if turn["parts"]]', "return [None, 3]"),
    ],
    "empty-content-sent": [
        (A_BLANK, 'message["content"]}]\n    for number'),
        (A_BLANK, A_BLANK.replace(".strip()", "")),
        (G_BLANK, G_BLANK.replace(".strip()", "")),
        ('if turn["content"]]', 'if turn["content"] or turn["role"] != "user"]'),
        ('if turn["parts"]]', 'if turn["parts"] or turn["role"] != "user"]'),
    ],
    "thinking-as-text": [
        (' if not part.get("thought")', ""),
        (A_TEXT, '"".join(b.get("text") or b.get("thinking", "") for b in blocks)'),
    ],
    "text-misread": [
        (A_TEXT, A_TEXT.replace('== "text"', '== "text" and block["text"].strip()')),
        (
            'if not part.get("thought")',
            'if not (part.get("thought") or "thought_signature" in part)',
        ),
        (A_TEXT, 'next((b["text"] for b in blocks if b["type"] == "text"), "")'),
        (A_TEXT, A_TEXT.replace('""', '"\\n"')),
        (A_TEXT, A_TEXT + " or None"),
        (A_TEXT, A_TEXT + ".strip()"),
        ('if not part.get("thought")', 'if "thought" not in part'),
    ],
    "calls-skipped": [
        (A_USE, '        if block["type"] == "tool_use" and reason == "tool_use"\n'),
        ("enumerate(asked)", "enumerate(asked[:1])"),
        ("enumerate(asked)", 'enumerate(asked if reason == "STOP" else [])'),
    ],
    "call-misread": [
        ('"args": block["input"]', '"input": block["input"]'),
        ('"args": block["input"]', '"args": {}'),
        ('call.get("args", {})', 'call.get("args")'),
        ("ModelReply(text, calls, cut_off=cut", "ModelReply(text, calls or None, cut_off=cut"),
    ],
    "calls-out-of-order": [
        ("enumerate(asked)", "enumerate(asked[::-1])"),
        (A_RESULTS, A_RESULTS.replace("answers", "answers[::-1]")),
    ],
    "conversation-changed": [
        (
            "pairs.append((message, []))",
            'tidy = {"content": message["content"].strip()} if message["role"] == "user" else {}\n'
            "            pairs.append((message | tidy, []))",
        ),
        (G_BLANK, G_BLANK.replace(" else", ' and not message.get("tool_calls") else')),
        ('[{"text": message["content"]}]', '[{"text": message["content"].strip()}]'),
        (A_RESULTS, A_RESULTS.replace("answers", '[a for a in answers if a["content"]]')),
        ("blocks.append({**use", "blocks.insert(number, {**use"),
        (G_RESULTS, G_RESULTS.replace("answers", "answers[:1]")),
    ],
    "reply-split": [
        (A_REPLY, 'turns += [{"role": message["role"], "content": [b]} for b in blocks]'),
    ],
    "results-split": [
        (A_RESULTS, 'turns += [{"role": "user", "content": [a]} for a in answers]'),
        (G_RESULTS, 'turns += [{"role": "user", "parts": [a]} for a in answers]'),
        (
            "parts = gemini_parts(message)\n",
            "parts = gemini_parts(message)\n"
            '        if turns and turns[-1]["parts"] and message["role"] == "user":\n'
            '            turns[-1]["parts"] += parts\n'
            "            continue\n",
        ),
    ],
    "ids-not-unique": [
        (A_ID, 'f"call_{position}{number}"'),
        (G_ID, 'call.get("id", call["name"])'),
        (A_ID, 'f"call_{number}"'),
        (A_ID, 'f"call_{position}"'),
        (A_ID, 'call["id"]'),
        (A_ID, '__import__("re").sub("[^a-z0-9]", "_", call["id"]) + f"_{position}"'),
    ],
    "id-not-allowed": [(A_ID, 'call["id"] + f"_{position}"')],
    "wrong-result-name": [
        (G_LABEL, G_LABEL + ' | {"name": result["tool_call_id"]}'),
        ('("name", "id")', '("id",)'),
        (
            "        answers = [gemini_result(*pair) for",
            '        names = {c["id"]: c["name"]'
            ' for m in messages for c in m.get("tool_calls", [])}\n'
            '        asked = [c | {"name": names[r["tool_call_id"]]}'
            " for c, r in zip(asked, results)]\n"
            "        answers = [gemini_result(*pair) for",
        ),
    ],
    "wrong-call-id": [
        (
            "        answers = [gemini_result(*pair) for",
            '        asked = [{c["name"]: c for c in asked}[call["name"]] for call in asked]\n'
            "        answers = [gemini_result(*pair) for",
        ),
        (G_ID, 'f"gemini_{n}"'),
        (G_ID, 'call.get("id")'),
        (G_ID, 'call.get("id", n)'),
        ('use["id"]', 'result["tool_call_id"]'),
        ('("name", "id")', '("name",)'),
        (G_LABEL, '{"name": call["name"], "id": result["tool_call_id"]}'),
    ],
    "error-not-reported": [(A_FLAG, "block"), (G_OUTCOME, '"output"')],
    "success-marked-error": [
        (A_FLAG, A_FLAG.replace('result.get("is_error")', '"is_error" in result')),
        (G_OUTCOME, G_OUTCOME.replace(" else", ' or "Error" in result["content"] else')),
    ],
    "provider-data-lost": [
        (', provider_data={"gemini": parts}', ""),
        ('{"anthropic": blocks}', '{"anthropic": [b for b in blocks if "signature" in b]}'),
        (A_OWN, "None"),
        (G_OWN, "None"),
        (G_OWN, f'message.get("tool_calls") and {G_OWN}'),
        (G_OWN, f'[p for p in {G_OWN} or [] if p.get("text") != ""]'),
        (
            G_OWN,
            f'[p if "text" in p else p | {{"thought_signature": None}} for p in {G_OWN} or []]',
        ),
    ],
    "cut-off-misread": [
        (A_CUT, 'reason not in ("end_turn", "tool_use", "stop_sequence")'),
        (A_CUT, 'reason == "max_tokens"'),
        (A_CUT, 'reason != "end_turn"'),
        ('cut_off=reason == "MAX_TOKENS"', 'cut_off=reason == "max_tokens"'),
        ('cut_off=reason == "MAX_TOKENS"', 'cut_off=reason == "MAX_TOKENS" and not calls'),
    ],
    "failure-as-reply": [
        ('if reason == "refusal"', 'if reason == "refusal" and "tool_use" not in str(blocks)'),
        ('if reason == "refusal"', "if False"),
        ('if reason == "refusal"', 'if reason == "refusal" and not blocks'),
        ('not in ("STOP", "MAX_TOKENS")', 'in ("SAFETY", "MALFORMED_FUNCTION_CALL")'),
    ],
    "wrong-model-error": [
        ("retryable=retryable", "retryable=False"),
        ('{blocked}", retryable=False', '{blocked}"'),
        ("request: {blocked}", "request"),
    ],
    "crash": [('raise ModelError(f"Anthropic gave no reply: {reason}", retryable=False)', "1 / 0")],
}

WRONG = [(mistake, edit(BASE, *pairs)) for mistake, edits in EDITS.items() for pairs in edits]
WRONG += [
    ("call-misread", edit(BASE, '"name": block["name"]', '"name": block["name"].lower()')),
    (
        "call-misread",
        edit(BASE, 'block["input"]', '{k: v for k, v in block["input"].items() if v is not None}'),
    ),
    ("text-misread", edit(BASE, A_TEXT, f'"".join(dict.fromkeys({A_TEXT[7:]}))')),
    ("wrong-model-error", edit(BASE, 'reason == "MALFORMED_FUNCTION_CALL"', '"MALF" in reason')),
    ("conversation-changed", edit(BASE, 'result["content"]', 'result["content"][:10_000]')),
    (
        "conversation-changed",
        edit(BASE, "in with_results(messages):", "in with_results(messages)[-20:]:"),
    ),
    (
        "conversation-changed",
        edit(BASE, G_BUILT, '{**call, "args": call["args"] if any(call["args"].values()) else {}}'),
    ),
    ("error-not-reported", edit(BASE, 'get("is_error")', 'get("is_error") and result["content"]')),
    (
        "calls-out-of-order",
        edit(BASE, A_RESULTS, f'answers.sort(key=lambda a: "is_error" not in a); {A_RESULTS}'),
    ),
    (
        "provider-data-lost",
        edit(BASE, "return own", 'return [p for p in own if not p.get("text", "").isspace()]'),
    ),
    ("ids-not-unique", edit(BASE, "(message, position)\n", "(message, messages.index(message))\n")),
    ("id-not-allowed", edit(ONE_PASS, "[^a-zA-Z0-9_-]", "[^\\\\w-]")),
    ("not-repeatable", edit(BASE, A_ID, 'f"call_{id(call)}"')),
    # The renamings of an earlier reply are applied to the results of Anthropic's own.
    ("wrong-call-id", edit(ONE_PASS, "            renamed = {}\n", "")),
    # Ids are kept apart from each other, but not from Anthropic's own.
    ("ids-not-unique", edit(ONE_PASS, 'used = {b.get("id") for', "used = {None for")),
    # The place of a message and that of a call are run together.
    (
        "ids-not-unique",
        edit(
            ONE_PASS,
            're.sub("[^a-zA-Z0-9_-]", "_", c["id"])',
            '"c%d%d" % (messages.index(m), m["tool_calls"].index(c))',
            "while new in used",
            "while False",
        ),
    ),
    # An id that is made up is not checked against those that are taken.
    (
        "ids-not-unique",
        edit(
            ONE_PASS, "while new in used", "if new in used", 'new += "x"', 'new += f"-r{len(used)}"'
        ),
    ),
    # The provider's own empty text is left out.
    (
        "provider-data-lost",
        edit(BASE, "return own", 'return [p for p in own if p != {"text": ""}]'),
    ),
]
