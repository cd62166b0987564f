import re

from tests.answers import edit, solution
from tests.answers.loops import (
    ANY_LOOP,
    IN_COURSE_FORMAT,
    LIMIT_STYLES,
    LOOP,
    STYLES,
    WITH_LIMIT,
    right,
    wrong,
)

FALLBACK = """
def invoke_with_fallback(plan, chat, sleep):
    errors = []
    for candidate, attempts in plan:
        for k in range(attempts):
            try:
                return candidate.invoke(chat)
            except ModelError as error:
                errors.append(error)
                if not error.retryable or k == attempts - 1:
                    break
                sleep(2**k if error.retry_after is None else error.retry_after)
    raise AllModelsFailed(errors)

class Planned:
    def __init__(self, plan, sleep):
        self.invoke = lambda messages: invoke_with_fallback(plan, messages, sleep)
"""
KEEP = "                errors.append(error)\n"
GIVE_UP = "not error.retryable or k == attempts - 1"
WAIT = "2**k if error.retry_after is None else error.retry_after"
WAITS_FIRST = """
def invoke_with_fallback(plan, chat, sleep):
    errors = []
    for candidate, attempts in plan:
        own = []
        while len(own) < attempts and all(error.retryable for error in own):
            if own:
                asked = own[-1].retry_after
                sleep(float(1 << len(own) - 1) if asked is None else asked)
            try:
                return candidate.invoke(list(chat))
            except ModelError as error:
                own.append(error)
        errors += own
    raise AllModelsFailed(tuple(errors)) from errors[-1]
"""
RECURSIVE = """
import copy

def invoke_with_fallback(plan, chat, sleep, errors=(), k=0):
    if not plan:
        raise AllModelsFailed(errors)
    (model, attempts), *spares = plan
    try:
        return copy.deepcopy(model.invoke(copy.deepcopy(chat)))
    except ModelError as error:
        errors = *errors, error
    if errors[-1].retryable and k + 1 < attempts:
        sleep(2**k if errors[-1].retry_after is None else errors[-1].retry_after)
        return invoke_with_fallback(plan, chat, sleep, errors, k + 1)
    return invoke_with_fallback(spares, chat, sleep, errors)
"""


def planned(source):
    """A loop of exercise 3, put on top of a plan."""
    header = r"def run_agent(plan, \1, sleep):\n    model = Planned(plan, sleep)"
    return FALLBACK + re.sub(r"def run_agent\(model, (.*)\):", header, source)


def accepts_only(condition):
    """A fallback that takes any other reply for a failure."""
    choosy = f"""reply = candidate.invoke(chat)
                if {condition}:
                    return reply
                raise ModelError("No use")"""
    return edit(planned(LOOP), "return candidate.invoke(chat)", choosy)


def on_other(kinds, line):
    """A fallback that catches more than a ModelError."""
    handler = f"except {kinds} as error:\n                {line}\n            except ModelError"
    return edit(planned(LOOP), "except ModelError", handler)


BASE = planned(LOOP)
INVOKE = "        reply = model.invoke(messages)\n"
STARTS_OVER = """
one_model = run_agent

def run_agent(plan, tools, task, max_steps, sleep):
    errors = []
    for entry in plan:
        try:
            return one_model([entry], tools, task, max_steps, sleep)
        except AllModelsFailed as failure:
            errors += failure.errors
    raise AllModelsFailed(errors)
"""

RIGHT = {
    "the course's own": solution("exercise-5"),
    "a model that wraps the plan": BASE,
    "waits before a retry": BASE + WAITS_FIRST,
    "recursive": BASE + RECURSIVE,
    **right(STYLES | LIMIT_STYLES, planned),
}
WRONG = [
    *wrong(ANY_LOOP + WITH_LIMIT + IN_COURSE_FORMAT, planned),
    (
        "wrong-attempt-count",
        edit(BASE, "range(attempts)", "range(attempts + 1)", "attempts - 1", "attempts"),
    ),
    (
        "wrong-attempt-count",
        edit(
            BASE, "range(attempts)", "range(attempts - 1)", "k == attempts - 1", "k == attempts - 2"
        ),
    ),
    ("wrong-attempt-count", edit(BASE, "range(attempts)", "range(1, attempts)")),
    ("wrong-attempt-count", edit(BASE, GIVE_UP, "True")),
    (
        "wrong-attempt-count",
        edit(BASE, "        for k in", "        attempts = 3\n        for k in"),
    ),
    (
        "wrong-attempt-count",
        edit(BASE, "        for k in", "        attempts = plan[0][1]\n        for k in"),
    ),
    ("retries-permanent-error", edit(BASE, GIVE_UP, "k == attempts - 1")),
    (
        "retries-permanent-error",
        edit(BASE, "                    break\n", "                    continue\n"),
    ),
    ("no-fallback", edit(BASE, "in plan:", "in plan[:1]:")),
    ("no-fallback", edit(BASE, "in plan:", "in plan[:2]:")),
    ("no-fallback", edit(BASE, "                    break\n", "                    raise\n")),
    ("no-fallback", edit(BASE, "    raise AllModelsFailed", "        raise AllModelsFailed")),
    (
        "no-fallback",
        edit(
            BASE,
            KEEP,
            KEEP + "                if not error.retryable:\n"
            "                    raise AllModelsFailed(errors)\n",
        ),
    ),
    ("empty-answer-ignored", accepts_only("reply.text or reply.tool_calls")),
    (
        "wrong-attempt-count",
        edit(accepts_only("reply.text"), 'raise ModelError("No use")', "continue"),
    ),
    ("history-reset", BASE + STARTS_OVER),
    ("plan-out-of-order", edit(BASE, "in plan:", "in reversed(plan):")),
    (
        "plan-not-restarted",
        edit(
            BASE,
            "in plan:",
            "in list(plan):",
            "    raise All",
            "        if isinstance(plan, Own):\n            plan.pop(0)\n    raise All",
            "Planned(plan, sleep)\n",
            "Planned(Own(plan), sleep)\n",
            "class Planned",
            "class Own(list): pass\nclass Planned",
        ),
    ),
    (
        "messages-mutated",
        edit(
            BASE,
            "for candidate, attempts in plan:",
            "while plan:\n        candidate, attempts = plan.pop(0)",
        ),
    ),
    (
        "messages-mutated",
        edit(
            BASE, KEEP, KEEP + '                chat.append({"role": "user", "content": "Again"})\n'
        ),
    ),
    (
        "other-messages-sent",
        edit(
            BASE,
            KEEP,
            KEEP + '                chat = [*chat, {"role": "user", "content": "Again"}]\n',
        ),
    ),
    ("wrong-backoff", edit(BASE, "2**k if", "2 ** (k + 1) if")),
    ("wrong-backoff", edit(BASE, "2**k if", "k + 1 if")),
    ("wrong-backoff", edit(BASE, "2**k if", "min(2**k, 60) if")),
    ("wrong-backoff", edit(BASE, "2**k if", "2 ** (len(errors) - 1) if")),
    ("wrong-backoff", edit(BASE, WAIT, "2**k")),
    ("wrong-backoff", edit(BASE, WAIT, f"min({WAIT}, 3600)")),
    ("wrong-backoff", edit(BASE, WAIT, f"round({WAIT}, 3)")),
    ("wrong-attempt-count", edit(BASE, GIVE_UP, f"{GIVE_UP} or '401' in str(error)")),
    ("no-fallback", edit(BASE, "in plan:", "in plan[:5]:")),
    ("no-fallback", edit(BASE, "Planned(plan, sleep)\n", "Planned(plan[:2], sleep)\n")),
    ("empty-answer-ignored", accepts_only("not reply.text.isspace()")),
    ("history-reset", edit(BASE, "invoke(chat)", "invoke(chat[-10:] if errors else chat)")),
    ("errors-lost", edit(BASE, "AllModelsFailed(errors)", "AllModelsFailed(errors[-10:])")),
    ("errors-lost", edit(BASE, KEEP, "                if error not in errors:\n    " + KEEP)),
    ("defect-swallowed", on_other("AllModelsFailed", "break")),
    ("defect-replaced", on_other("RuntimeError", "raise AllModelsFailed([*errors, error])")),
    ("defect-raised-late", on_other("RuntimeError", "plan[-1][0].invoke(chat); raise")),
    ("wrong-backoff", edit(BASE, WAIT, "error.retry_after or 2**k")),
    ("wrong-backoff", edit(BASE, WAIT, "max(error.retry_after or 0, 2**k)")),
    ("wrong-backoff", edit(BASE, GIVE_UP, "not error.retryable")),
    (
        "wrong-backoff",
        edit(BASE, "                sleep(", "                __import__('time').sleep("),
    ),
    (
        "wrong-backoff",
        edit(BASE, "Planned(plan, sleep)\n", "Planned(plan, lambda seconds: None)\n"),
    ),
    ("errors-lost", edit(BASE, "AllModelsFailed(errors)", "AllModelsFailed(errors[-1:])")),
    ("errors-lost", edit(BASE, "AllModelsFailed(errors)", "AllModelsFailed(map(str, errors))")),
    ("errors-lost", edit(BASE, "AllModelsFailed(errors)", "errors[-1]")),
    ("errors-lost", edit(BASE, "raise AllModelsFailed(errors)", "return None")),
    ("errors-lost", edit(BASE, KEEP, "                if error.retryable:\n    " + KEEP)),
    ("errors-lost", edit(BASE, "chat, sleep):\n    errors = []", "chat, sleep, errors=[]):")),
    (
        "errors-lost",
        edit(
            BASE,
            INVOKE,
            "        try:\n    " + INVOKE + "        except AllModelsFailed:\n            break\n",
        ),
    ),
    ("defect-swallowed", on_other("(TimeoutError, KeyError)", "continue")),
    ("defect-replaced", edit(BASE, "except ModelError", "except Exception")),
    (
        "defect-swallowed",
        edit(
            BASE,
            "except ModelError",
            "except Exception",
            "error.retryable",
            "getattr(error, 'retryable', False)",
        ),
    ),
    (
        "limit-counts-wrong-thing",
        edit(
            BASE,
            "    model = Planned(plan, sleep)\n",
            "    waits = []\n    model = Planned(plan, lambda s: (waits.append(s), sleep(s)))\n",
            INVOKE,
            "        if step + len(waits) >= max_steps:\n            break\n" + INVOKE,
        ),
    ),
    (
        "limit-counts-wrong-thing",
        edit(
            BASE,
            *(
                "    model = Planned(plan, sleep)\n",
                "    waits = []\n"
                "    model = Planned(plan, lambda s: (waits.append(s), sleep(s)))\n",
            ),
            *("for step in range(max_steps):", "while max_steps > 0:\n        waits.clear()"),
            *(INVOKE, INVOKE + "        max_steps -= not waits\n"),
        ),
    ),
    (
        "tool-run-twice",
        edit(
            BASE,
            "Planned(plan, sleep)\n",
            "Planned(plan, lambda s: (sleep(s), "
            'messages[1:] and tools[call["name"]](**call["args"])))\n',
        ),
    ),
    (
        "wrong-attempt-count",
        edit(
            BASE,
            *("    errors = []\n", "    errors, replies = [], []\n"),
            *(
                "return candidate.invoke(chat)",
                "replies.append(candidate.invoke(chat))\n                break",
            ),
            *("    raise All", "    if replies:\n        return replies[0]\n    raise All"),
        ),
    ),
    ("no-fallback", edit(BASE, "Planned(plan, sleep)\n", "plan[0][0]\n")),
    (
        "errors-lost",
        edit(
            BASE, "AllModelsFailed(errors)", "AllModelsFailed(errors) if errors[1:] else errors[0]"
        ),
    ),
    ("wrong-return-value", edit(BASE, "candidate.invoke(chat)", "candidate.invoke(chat).text")),
]
