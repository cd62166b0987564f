"""One machine that plays every loop, so that no name or source tells two of them apart.

It reaches the worker only inside exercise 15's scenarios.
"""

import inspect
from collections.abc import Collection
from typing import Any

from grader.kit.errors import ToolError
from grader.kit.messages import Call, Message, Tool

Event = tuple[str, Any]

# A fault can keep a model from ever answering, and a test may pair that with a huge limit.
_MOST_STEPS_ASTRAY = 60


class Machine:
    """A right loop with some `habits`. While it is `armed`, it also has its `fault`."""

    def __init__(self, habits: Collection[str], fault: str, armed: bool) -> None:
        self.runs: list[list[Event]] = []
        self.slipped_in: list[int] = []
        """The runs in which the fault took effect."""
        self._habits, self._fault, self._armed = habits, fault, armed
        self._messages: list[Message] = []
        self._results: dict[str, Any] = {}

    def run(self, model: Any, tools: dict[str, Tool], task: str, max_steps: int) -> Any:
        self.runs.append([("starts", max_steps)])
        try:
            self._open(task)
            result = self._steps(model, tools, max_steps)
        except BaseException as error:
            self._log("raises", error)
            raise
        if "copies-text" in self._habits and isinstance(result, str):
            result = "".join(list(result))
        self._log("returns", result)
        return result

    def _slips(self, fault: str, when: object = True) -> bool:
        if not (self._armed and fault == self._fault and when):
            return False
        if not self._astray:
            self.slipped_in.append(len(self.runs) - 1)
        return True

    @property
    def _astray(self) -> bool:
        return self.slipped_in[-1:] == [len(self.runs) - 1]

    def _log(self, kind: str, detail: Any) -> None:
        self.runs[-1].append((kind, detail))

    def _add(self, *messages: Message) -> None:
        for message in messages:
            extra = {"place": len(self._messages)} if "extra-keys" in self._habits else {}
            self._messages.append({**message, **extra})

    def _open(self, task: str) -> None:
        self._results = {}
        self._messages = list(self._messages) if self._slips("remembers", self._messages) else []
        if self._slips("system-message"):
            self._add({"role": "system", "content": "You are a helpful clerk."})
        self._add({"role": "user", "content": task})

    def _steps(self, model: Any, tools: dict[str, Tool], limit: int) -> Any:
        step = asked = astray = 0
        while astray < _MOST_STEPS_ASTRAY and self._goes_on(step, asked, limit):
            self._log("sends", list(self._messages))
            copies = "copies-list" in self._habits
            reply = model.invoke(list(self._messages) if copies else self._messages)
            step, asked, astray = step + 1, asked + len(reply.tool_calls), astray + self._astray
            if self._is_final(reply):
                self._add(_assistant_message(reply))
                if self._slips("loses-last-answer", step == limit):
                    break
                return reply if self._slips("returns-reply") else reply.text
            if step == limit and "leaves-last-calls" in self._habits:
                break
            self._record(_assistant_message(reply), self._serve(tools, reply.tool_calls))
            if self._slips("text-at-limit", step == limit and reply.text):
                return reply.text
        return None if self._slips("none-at-limit") else "LIMIT_REACHED"

    def _goes_on(self, step: int, asked: int, limit: int) -> bool:
        if step < limit:
            return not self._slips("counts-tools", asked >= limit)
        return step == limit and self._slips("one-too-many" if limit else "calls-at-zero")

    def _is_final(self, reply: Any) -> bool:
        if reply.tool_calls:
            return self._slips("stops-at-text", reply.text)
        return not self._slips("ignores-empty-answer", not reply.text)

    def _record(self, reply: Message, results: list[Message]) -> None:
        if self._slips("forgets", len(self._messages) > 1):
            del self._messages[1:]
        if self._slips("drops-text", reply["content"]):
            reply = {**reply, "content": ""}
        if self._slips("results-backwards", len(results) > 1):
            results = results[::-1]
        if self._slips("same-id", len(results) > 1):
            results = [{**one, "tool_call_id": results[0]["tool_call_id"]} for one in results]
        if self._slips("drops-empty-result", any(one["content"] == "" for one in results)):
            results = [one for one in results if one["content"] != ""]
        self._add(*([*results, reply] if self._slips("reply-last") else [reply, *results]))

    def _serve(self, tools: dict[str, Tool], calls: list[Call]) -> list[Message]:
        if self._slips("runs-backwards", len(calls) > 1):
            return [self._result(tools, call)[0] for call in reversed(calls)][::-1]
        results, any_failed = [], False
        for place, call in enumerate(calls, 1):
            result, failed = self._result(tools, call)
            if self._slips("flag-sticks", any_failed and not failed):
                result["is_error"] = True
            results.append(result)
            any_failed, more = any_failed or failed, place < len(calls)
            if self._slips("first-call-only", more):
                break
            if self._slips("gives-up-on-reply", more and failed):
                break
        return results

    def _result(self, tools: dict[str, Tool], call: Call) -> tuple[Message, bool]:
        content, failure = self._attempt(tools, call["name"], call["args"])
        if failure and "own-wording" in self._habits:
            content = f"Sorry! {content} (Try something else.)"
        result = {"role": "tool", "tool_call_id": call["id"], "content": content}
        if not self._slips(f"{failure}-unflagged") and (failure or "flags-success" in self._habits):
            result["is_error"] = bool(failure)
        return result, bool(failure)

    def _attempt(self, tools: dict[str, Tool], name: str, args: dict[str, Any]) -> tuple[Any, str]:
        """A result's content, and the kind of failure that it tells of, if any."""
        terse = "own-wording" in self._habits
        if name not in tools and not self._slips("unknown-tool-escapes"):
            words = f"{name}?" if terse else f"No tool is called {name}."
            return "Failed." if self._slips("no-name") else words, "unknown-tool"
        tool = tools[name]
        if _bound(tool, **args) is None:
            known = {key: args[key] for key in inspect.signature(tool).parameters if key in args}
            if self._slips("drops-extra-args", _bound(tool, **known) is not None):
                args = known
            elif not self._slips("bad-args-escape"):
                words = "That will not do." if terse else f"Bad arguments for {name}."
                return "" if self._slips("no-words") else words, "bad-args"
        try:
            return self._use(tool, name, args), ""
        except ToolError as error:
            if self._slips("tool-error-escapes"):
                raise
            return "Failed." if self._slips("no-reason") else str(error), "tool-error"
        except Exception as error:
            if self._slips("hides-type-error", isinstance(error, TypeError)):
                return f"Bad arguments for {name}.", "bad-args"
            if self._slips("wraps-defect"):
                self._log("copies", error)
                raise _copy_of(error) from error
            raise

    def _use(self, tool: Tool, name: str, args: dict[str, Any]) -> Any:
        key = repr((name, args))
        if self._slips("reuses-result", key in self._results):
            return self._results[key]
        if self._fault == "by-position" and self._slips(
            "by-position", _bound(tool, *args.values()) != _bound(tool, **args)
        ):
            self._log("runs", (name, ", ".join(map(repr, args.values()))))
            return tool(*args.values())
        for _ in range(2 if self._slips("runs-twice") else 1):
            self._log("runs", (name, args))
            result = tool(**args)
        self._results[key] = result
        return result


def _assistant_message(reply: Any) -> Message:
    return {"role": "assistant", "content": reply.text, "tool_calls": reply.tool_calls}


def _bound(tool: Tool, /, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
    """What each parameter would be given, or None if the arguments do not fit."""
    signature = inspect.signature(tool)
    try:
        return dict(signature.bind(*args, **kwargs).arguments)
    except TypeError:
        return None


def _copy_of(error: Exception) -> Exception:
    """Made without `__init__`, whose parameters may be anything."""
    copy = type(error).__new__(type(error))
    copy.args = error.args
    vars(copy).update(vars(error))
    return copy
