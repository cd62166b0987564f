from tests.answers import CUTS, edit, solution

BASE = solution("exercise-8")

WITH_CLASSES = """
import inspect
import json
from collections import Counter
from copy import deepcopy
from functools import update_wrapper

from grader import ToolError
from grader.kit.hooks import Redirect


class Hooked:
    def __init__(self, tool, validate, before, after):
        update_wrapper(self, tool)
        self.parts = tool, validate, tuple(before), tuple(after)

    def __call__(self, /, **given):
        tool, validate, before, after = self.parts
        args = deepcopy(given)
        for hook in before:
            validate(args)
            new = hook(self.__name__, args)
            args = new if isinstance(new, dict) else args
        validate(args)
        result = tool(**args)
        for hook in after:
            new = hook(self.__name__, dict(args), result)
            result = new if isinstance(new, str) else result
        return result


def with_hooks(tool, validate, before=(), after=()):
    return Hooked(tool, validate, before, after)


class NeedsApproval(Redirect):
    pass


class ApprovalGate:
    def __init__(self):
        self.tickets, self.waiting = Counter(), {}

    @property
    def pending(self):
        return [tuple(json.loads(key)) for key in self.waiting]

    def approve(self, name, args):
        key = json.dumps([name, args], sort_keys=True)
        self.tickets[key] += 1
        self.waiting.pop(key, None)

    def check(self, name, args):
        key = json.dumps([name, args], sort_keys=True)
        if not self.tickets[key]:
            self.waiting[key] = True
            raise NeedsApproval(reason=f"Blocked: {name}({args})", instruction="Ask first.")
        self.tickets[key] -= 1


class Span:
    def __init__(self, on_event):
        self.on_event, self.steps, self.reason = on_event, 0, "limit"

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        reason = "crashed" if kind else self.reason
        self.on_event(dict(event="exit", reason=reason, steps=self.steps, error=repr(error)))


def attempt(tools, call):
    try:
        tool = tools[call["name"]]
        inspect.signature(tool).bind(**call["args"])
    except (KeyError, TypeError) as error:
        return "error", f"Cannot run {call['name']}: {error}"
    try:
        return "ok", tool(**call["args"])
    except Redirect as error:
        return "redirected", f"Stopped. {error}"
    except ToolError as error:
        return "error", error.message


def run_traced(model, tools, task, max_steps, on_event):
    history = [dict(role="user", content=task)]
    with Span(on_event) as span:
        while span.steps < max_steps:
            on_event(dict(event="iteration_start", step=span.steps + 1, sent=len(history)))
            reply = model.invoke(history)
            span.steps += 1
            history = history + [reply]
            for call in reply.tool_calls:
                status, text = attempt(tools, call)
                on_event(
                    dict(status=status, call_id=call["id"], tool=call["name"], args=call["args"])
                    | dict(event="tool_call", step=span.steps)
                )
                result = dict(role="tool", tool_call_id=call["id"], content=text)
                history += [result | dict(is_error=status != "ok")]
            on_event(dict(event="iteration_end", step=span.steps))
            if reply.tool_calls == []:
                span.reason = "answered"
                return reply.text
    return "LIMIT_REACHED"
"""

RECURSIVE = (
    BASE
    + """

def with_hooks(tool, validate, before=(), after=()):
    name = tool.__name__

    def prepare(args, hooks):
        validate(copy.deepcopy(args))
        if not hooks:
            return args
        mine = copy.deepcopy(args)
        new = hooks[0](name, mine)
        return prepare(mine if new is None else new, hooks[1:])

    def wrapper(**args):
        args = prepare(copy.deepcopy(args), before)

        def finish(result, hook):
            new = hook(name, args, result)
            return result if new is None else new

        return functools.reduce(finish, after, tool(**args))

    wrapper.__name__, wrapper.__doc__ = name, tool.__doc__
    wrapper.__signature__ = inspect.signature(tool)
    return wrapper


def run_traced(model, tools, task, max_steps, on_event):
    replies = []

    def go(messages, step):
        if step > max_steps:
            return "limit", "LIMIT_REACHED"
        on_event({"event": "iteration_start", "step": step})
        replies.append(reply := model.invoke(messages))
        results = []
        for call in reply.tool_calls:
            result, status = answer_call(tools, call)
            results.append(result)
            about = {"tool": call["name"], "call_id": call["id"], "status": status}
            on_event({"event": "tool_call", "step": step, **about})
        on_event({"event": "iteration_end", "step": step})
        if not results:
            return "answered", reply.text
        return go([*messages, reply.as_message(), *results], step + 1)

    try:
        reason, answer = go([{"role": "user", "content": task}], 1)
    except BaseException:
        on_event({"event": "exit", "reason": "crashed", "steps": len(replies)})
        raise
    on_event({"event": "exit", "reason": reason, "steps": len(replies)})
    return answer
"""
)

FIRST_VALIDATION = "        validate(args)\n        for hook in before"
REVALIDATION = (
    "            validate(args)  # even after None: the hook may have changed them in place\n"
)
BEFORE_HOOK = "(rewritten := hook(tool.__name__, args))"
AFTER_HOOK = "(replaced := hook(tool.__name__, args, result))"
RUN_TOOL = "        result = tool(**args)\n"
USE_APPROVAL = (
    "        if request in self._approved:\n            self._approved.remove(request)\n"
    "            return\n"
)
APPROVE = "request = (name, copy.deepcopy(args))\n        self._approved"
CHECK = "request = (name, copy.deepcopy(args))\n        if"
APPEND_RESULT = "                messages.append(result)\n"
START = '            emit("iteration_start", step=step)\n'
INVOKE = "            reply = model.invoke(messages)\n"
END = '            emit("iteration_end", step=step)\n'
FINALLY = '    finally:\n        emit("exit", reason=reason, steps=steps)\n'
ANSWER = '                reason = "answered"\n'
LIMIT = '        reason = "limit"\n'
EXIT = 'emit("exit", reason=reason, steps=steps)\n'
NONE_FOR_MISSING = """
class Approved(dict):
    def __eq__(self, args):
        return len(self) == len(args) and all(args.get(key) == self[key] for key in self)
"""

COPIES_FOR_EVERYONE = edit(
    BASE,
    *(RUN_TOOL, "        result = tool(**copy.deepcopy(args))\n"),
    *(AFTER_HOOK, "(replaced := hook(tool.__name__, copy.deepcopy(args), result))"),
)

RIGHT = {
    "a copy for the tool and for each after hook": COPIES_FOR_EVERYONE,
    "the course's own": BASE,
    "classes, counted keys and a context manager": WITH_CLASSES,
    "recursive, with no finally": RECURSIVE,
    "validates only what has changed": edit(
        BASE,
        "        for hook in before:\n",
        "        for hook in before:\n            old = copy.deepcopy(args)\n",
        REVALIDATION,
        "            if args != old:\n                validate(args)\n",
    ),
}


def matching(condition):
    """A gate that takes an approval `(n, a)` to be for this request if `condition` holds."""
    return edit(
        BASE,
        USE_APPROVAL,
        f"        for n, a in self._approved:\n            if {condition}:\n"
        "                self._approved.remove((n, a))\n                return\n",
    )


def guarded(handler):
    """A wrapper with this `except` clause round its before hooks."""
    return edit(
        BASE,
        f"            if {BEFORE_HOOK} is not None:\n",
        f"            try:\n                rewritten = hook(tool.__name__, args)\n"
        f"            {handler}\n            if rewritten is not None:\n",
    )


def on_redirect(statement):
    return edit(
        BASE,
        APPEND_RESULT,
        f'{APPEND_RESULT}                if status == "redirected": {statement}\n',
    )


def exits_by_hand(handler):
    return edit(
        BASE,
        *(ANSWER, f"{ANSWER}                {EXIT}"),
        *(LIMIT, f"{LIMIT}        {EXIT}"),
        *(FINALLY, handler),
    )


def keyed(key):
    """A gate that tells requests apart by this expression."""
    return edit(
        WITH_CLASSES,
        *("json.dumps([name, args], sort_keys=True)", key),
        *("self.waiting[key] = True", "self.waiting.setdefault(key, (name, deepcopy(args)))"),
        *("[tuple(json.loads(key)) for key in self.waiting]", "list(self.waiting.values())"),
    )


WRONG = [
    ("approval-transferred", keyed("json.dumps([name, args], sort_keys=True).lower()")),
    ("approval-transferred", keyed('json.dumps({"name": name, **args}, sort_keys=True)')),
    ("approval-lost", keyed("repr((name, sorted(args.items())))")),
    (
        "wrong-pending",
        edit(BASE, "pending.append(request)", "pending = [*self.pending, request][-20:]"),
    ),
    (
        "args-changed",
        edit(BASE, "tool(**args)", "tool(**{k: v for k, v in args.items() if v is not None})"),
    ),
    ("result-changed", edit(BASE, "return result\n", "return result[:10_000]\n")),
    ("hooks-out-of-order", edit(BASE, "hook in after", "hook in dict.fromkeys(after)")),
    (
        "hooks-out-of-order",
        edit(BASE, "    @functools", "    tool = inspect.unwrap(tool)\n    @functools"),
    ),
    ("rewrite-not-validated", edit(BASE, REVALIDATION, "            args and validate(args)\n")),
    ("signature-lost", edit(BASE, "wraps(tool)", 'wraps(getattr(tool, "__func__", tool))')),
    (
        "calls-skipped",
        edit(BASE, "in reply.tool_calls:", "in reply.tool_calls * (step < max_steps):"),
    ),
    ("wrong-status", edit(BASE, "(error, Redirect)", "(error.__cause__ or error, Redirect)")),
    ("wrong-exit", edit(BASE, '= "answered"', '= "answered" if step < max_steps else "limit"')),
    ("defect-replaced", edit(BASE, FINALLY, "    except OSError:\n        1 / 0\n" + FINALLY)),
    ("hooks-out-of-order", edit(BASE, "hook in after", "hook in reversed(after)")),
    ("hooks-out-of-order", edit(BASE, "hook in before", "hook in before[:1]")),
    ("hooks-out-of-order", edit(BASE, "result = replaced", "return replaced")),
    ("hooks-out-of-order", edit(BASE, RUN_TOOL, "        tool(**args)\n" + RUN_TOOL)),
    (
        "hooks-out-of-order",
        edit(BASE, "    @functools", "    before = iter(before)\n    @functools"),
    ),
    ("args-not-unpacked", edit(BASE, "result = tool(**args)", "result = tool(args)")),
    ("wrong-hook-arguments", edit(BASE, "hook(tool.__name__, args))", "hook(tool, args))")),
    ("wrong-hook-arguments", edit(BASE, "__name__, args, result)", "__name__, result)")),
    ("wrong-hook-arguments", edit(BASE, "__name__, args, result)", "__name__, result, args)")),
    ("rewrite-lost", edit(BASE, f"{BEFORE_HOOK} is not None", BEFORE_HOOK)),
    ("rewrite-lost", edit(BASE, f"{AFTER_HOOK} is not None", AFTER_HOOK)),
    ("rewrite-lost", edit(BASE, f"{AFTER_HOOK} is not None", f"{AFTER_HOOK} or True")),
    ("rewrite-lost", edit(BASE, "args = rewritten", "args.update(rewritten)")),
    ("rewrite-lost", edit(BASE, "hook(tool.__name__, args))", "hook(tool.__name__, dict(args)))")),
    ("rewrite-lost", edit(BASE, f"{BEFORE_HOOK} is not None", f"{BEFORE_HOOK} or True")),
    ("input-not-validated", edit(BASE, FIRST_VALIDATION, "        for hook in before")),
    ("rewrite-not-validated", edit(BASE, REVALIDATION, "")),
    ("rewrite-not-validated", edit(BASE, REVALIDATION, "                validate(args)\n")),
    ("rewrite-not-validated", edit(BASE, REVALIDATION, "        validate(args)\n")),
    ("caller-args-mutated", edit(BASE, "args = copy.deepcopy(args)", "args = dict(args)")),
    ("stop-ignored", guarded("except Redirect as stop: return str(stop)")),
    ("stop-ignored", guarded("except Exception: continue")),
    ("stop-ignored", guarded("except TypeError as bug: raise ToolError(str(bug))")),
    ("signature-lost", edit(BASE, "    @functools.wraps(tool)\n", "")),
    ("not-a-tool", edit(BASE, "    return hooked\n", "")),
    ("wrong-return-value", edit(BASE, "        return result\n", "")),
    ("gate-open", edit(BASE, "self.pending.append(request)", "self._approved.append(request)")),
    ("gate-open", edit(BASE, CHECK, CHECK + ' args.get("confirmed"): return\n        if')),
    ("gates-shared", edit(BASE, "self._approved = []", "type(self)._approved = []")),
    (
        "gates-shared",
        edit(
            BASE,
            "self.pending = []",
            "pass",
            "    def approve",
            "    pending = []\n    def approve",
        ),
    ),
    ("approval-transferred", matching("n == name")),
    ("approval-transferred", matching("a == args")),
    ("approval-transferred", matching("n == name and a.keys() == args.keys()")),
    ("approval-transferred", matching("n == name and all(args.get(k) == a[k] for k in a)")),
    ("approval-reused", edit(BASE, "            self._approved.remove(request)\n", "")),
    ("approval-lost", matching("n == name and str(a) == str(args)")),
    ("approval-lost", edit(BASE, "self._approved.append(request)", "self._approved = [request]")),
    ("approval-lost", edit(BASE, "self._approved.remove(request)", "self._approved.clear()")),
    (
        "approval-lost",
        edit(BASE, "        raise Redirect", "        self._approved = []\n        raise Redirect"),
    ),
    ("request-not-copied", edit(BASE, APPROVE, APPROVE.replace("deepcopy", "copy"))),
    ("request-not-copied", edit(BASE, CHECK, CHECK.replace("deepcopy", "copy"))),
    ("wrong-redirect", edit(BASE, "raise Redirect(", "return Redirect(")),
    ("wrong-redirect", edit(BASE, "raise Redirect(", "raise ToolError(")),
    ("wrong-redirect", edit(BASE, "raise Redirect(", "raise PermissionError(")),
    ("wrong-redirect", edit(BASE, "{name} was not run", "It was not run")),
    ("wrong-pending", edit(BASE, "if request not in self.pending", "if True")),
    ("wrong-pending", edit(BASE, "self.pending.remove(request)", "pass")),
    ("wrong-pending", edit(BASE, "self.pending.remove(request)", "self.pending.pop(0)")),
    ("wrong-return-value", edit(BASE, USE_APPROVAL, USE_APPROVAL.replace("return", "return True"))),
    ("two-results", on_redirect('messages.append({**result, "content": "Ask the user."})')),
    ("extra-messages", on_redirect('messages.append({"role": "user", "content": "Ask me."})')),
    ("calls-skipped", on_redirect("break")),
    ("error-not-reported", edit(BASE, "str(error), ", 'getattr(error, "reason", str(error)), ')),
    *[("error-not-reported", edit(BASE, "str(error), ", f"str(error){cut}, ")) for cut in CUTS],
    ("error-not-reported", edit(BASE, '"is_error": True', '"is_error": status == "error"')),
    ("tool-error-escapes", edit(BASE, "except ToolError as", "except Redirect as")),
    ("defect-swallowed", edit(BASE, "except ToolError as", "except Exception as")),
    ("defect-swallowed", edit(BASE, FINALLY, "    except Exception:\n        pass\n" + FINALLY)),
    ("limit-off-by-one", edit(BASE, "max_steps + 1", "max_steps")),
    ("reply-not-appended", edit(BASE, "            messages.append(reply.as_message())\n", "")),
    ("exit-not-once", exits_by_hand("    finally:\n        pass\n")),
    ("exit-not-once", exits_by_hand(f"    except Exception:\n        {EXIT}        raise\n")),
    ("exit-not-once", exits_by_hand(FINALLY)),
    ("wrong-exit", edit(BASE, LIMIT, "")),
    ("wrong-exit", edit(BASE, INVOKE, "            steps = step\n" + INVOKE)),
    (
        "wrong-exit",
        edit(BASE, "            steps = step\n", "", END, END + "            steps = step\n"),
    ),
    ("wrong-events", edit(BASE, END, "            if reply.tool_calls:\n    " + END)),
    ("wrong-events", edit(BASE, '"iteration_start", step=step', '"iteration_start", step=steps')),
    ("wrong-events", edit(BASE, 'call_id=call["id"], ', "")),
    ("wrong-events", edit(BASE, '{"event": event, **fields}', "event")),
    ("wrong-events", edit(BASE, 'on_event({"event": event, **fields})', "pass")),
    ("wrong-status", edit(BASE, "isinstance(error, Redirect)", "False")),
    ("wrong-status", edit(BASE, "isinstance(error, Redirect)", "True")),
    ("events-mistimed", edit(BASE, START + INVOKE, INVOKE + START)),
    ("wrong-status", edit(BASE, "isinstance(error, Redirect)", "type(error) is Redirect")),
    ("wrong-exit", edit(BASE, '= "answered"', '= "answered" if reply.text else "limit"')),
    ("defect-swallowed", edit(BASE, FINALLY, "    except ToolError:\n        pass\n" + FINALLY)),
    (
        "caller-args-mutated",
        edit(BASE, "args = copy.deepcopy(args)", "args = copy.deepcopy(args) if before else args"),
    ),
    (
        "wrong-pending",
        edit(
            BASE,
            "if request not in self.pending:",
            "if args not in [one for _, one in self.pending]:",
        ),
    ),
    # A hook's 40.0 for 40 is taken for no change.
    (
        "rewrite-lost",
        edit(BASE, "args = rewritten", "args = args if args == rewritten else rewritten"),
    ),
    # The exit is sent for a KeyboardInterrupt, and for no other BaseException.
    (
        "exit-not-once",
        edit(
            BASE,
            FINALLY,
            "    finally:\n        import sys\n"
            "        if isinstance(sys.exception(), Exception | KeyboardInterrupt | None):\n"
            f"            {EXIT}",
        ),
    ),
    # An exception that the caller is handling is taken for a crash.
    (
        "wrong-exit",
        "import sys\n"
        + edit(BASE, "reason=reason", 'reason="crashed" if sys.exception() else reason'),
    ),
    # An approved None matches a missing argument, so another can take its place.
    (
        "approval-transferred",
        NONE_FOR_MISSING
        + edit(
            BASE, APPROVE, APPROVE.replace("copy.deepcopy(args)", "Approved(copy.deepcopy(args))")
        ),
    ),
]
