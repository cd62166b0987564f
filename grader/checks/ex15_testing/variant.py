"""Every loop that a test meets, as one loop with switches.

It is a working answer to exercise 4, so it reaches the worker only inside exercise 15's requests.
It calls no model or tool itself. It yields each call, so its frames are never under a student's.
"""

import inspect
from collections.abc import Callable, Collection, Generator
from functools import partial
from typing import Any

from grader.kit.errors import ToolError
from grader.kit.messages import Call, Message, Tool
from grader.stage.attempt import Attempt

LoopEvent = tuple[str, Any]
Steps = Generator[Callable[[], Any], Any, Any]
"""Yields a call to make, and is sent the `Attempt` that came of it."""

# A fault can keep a model from ever answering, and a test may pair that with a huge limit.
_MOST_STEPS_ASTRAY = 60


class _Escapes(Exception):
    """Carries an exception out of the run, so that its traceback gains no frame from here."""


class VariantRun:
    """One run of a loop. `earlier` has the messages of its run before, and `args` its arguments."""

    def __init__(
        self, habits: Collection[str], fault: str | None, earlier: list[Message], *args: Any
    ) -> None:
        self.events: list[LoopEvent] = []
        self.slipped = False
        """Whether the fault has taken effect."""
        self._habits, self._fault = habits, fault
        self.messages = list(earlier) if self._slips("remembers", earlier) else []
        self._number: int = earlier[0].get("trace", {}).get("run", 0) + 1 if earlier else 1
        self._sent = self._failures = 0
        self._results: dict[str, Attempt] = {}
        self._steps = self._loop(*args)

    def resume(self, last: Attempt | None) -> Callable[[], Any] | Attempt:
        """The next call to make, or how the run ended."""
        try:
            return self._steps.send(last)
        except StopIteration as end:
            copies = "copies-text" in self._habits and isinstance(end.value, str)
            self.events.append(("returns", end.value))
            return Attempt(value="".join(list(end.value)) if copies else end.value)
        except BaseException as end:
            error = end.args[0] if isinstance(end, _Escapes) else end.with_traceback(None)
            self.events.append(("raises", error))
            return Attempt(error=error)

    def _slips(self, fault: str, when: object = True) -> bool:
        slips = fault == self._fault and bool(when)
        self.slipped |= slips
        return slips

    def _add(self, *messages: Message) -> None:
        for message in messages:
            self.messages.append({**self._own_keys(message), **message})

    def _own_keys(self, message: Message) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if "extra-keys" in self._habits:
            keys.update(name="clerk", trace={"run": self._number, "place": len(self.messages)})
        if "keys-on-failures" in self._habits and message.get("is_error"):
            keys["retry"] = True
        if "keys-on-others" in self._habits and not message.get("is_error"):
            keys[f"{message['role']}_seconds"] = 1
        return keys

    def _to_send(self) -> list[Message]:
        if "extra-keys" in self._habits:  # a key that a message has on one call only
            for at, message in enumerate(self.messages):
                rest = {key: value for key, value in message.items() if key != "new"}
                self.messages[at] = rest if at < self._sent else {**rest, "new": True}
            self._sent = len(self.messages)
        self.events.append(("sends", list(self.messages)))
        return [*map(_copied, self.messages)] if "copies-list" in self._habits else self.messages

    def _loop(self, model: Any, tools: dict[str, Tool], task: str, limit: int) -> Steps:
        self.events.append(("starts", limit))
        if self._slips("system-message"):
            self._add({"role": "system", "content": "You are a helpful clerk."})
        self._add({"role": "user", "content": task})
        step = asked = astray = 0
        said = ""
        while astray < _MOST_STEPS_ASTRAY and self._goes_on(step, asked, limit):
            outcome = yield partial(model.invoke, self._to_send())
            if outcome.error is not None:
                raise _Escapes(outcome.error)
            reply = outcome.value
            step, asked, astray = step + 1, asked + len(reply.tool_calls), astray + self.slipped
            if self._is_final(reply):
                self._add(_assistant_message(reply))
                if self._slips("loses-last-answer", step == limit):
                    break
                return self._answer(reply, said)
            if step == limit and "leaves-last-calls" in self._habits:
                break
            said = reply.text or said
            results = yield from self._serve(tools, reply.tool_calls)
            self._record(_assistant_message(reply), results)
            if self._slips("text-at-limit", step == limit and reply.text):
                return reply.text
        if self._slips("other-words-at-limit"):
            return "LIMIT_REACHED."
        return None if self._slips("none-at-limit") else "LIMIT_REACHED"

    def _goes_on(self, step: int, asked: int, limit: int) -> bool:
        if step < limit:
            return not self._slips("counts-tools", asked >= limit)
        return step == limit and self._slips("one-too-many" if limit else "calls-at-zero")

    def _is_final(self, reply: Any) -> bool:
        if reply.tool_calls:
            return self._slips("stops-at-text", reply.text)
        return not self._slips("ignores-empty-answer", not reply.text)

    def _answer(self, reply: Any, said: str) -> Any:
        if self._slips("joins-text", said):
            return f"{said} {reply.text}"
        if self._slips("none-for-empty", not reply.text):
            return None
        return reply if self._slips("returns-reply") else reply.text

    def _record(self, reply: Message, results: list[Message]) -> None:
        if self._slips("forgets", len(self.messages) > 1):
            del self.messages[1:]
        if self._slips("drops-text", reply["content"]):
            reply = {**reply, "content": ""}
        if self._slips("results-backwards", len(results) > 1):
            results = results[::-1]
        if self._slips("same-id", len(results) > 1):
            results = [{**one, "tool_call_id": results[0]["tool_call_id"]} for one in results]
        if self._slips("drops-empty-result", any(one["content"] == "" for one in results)):
            results = [one for one in results if one["content"] != ""]
        self._add(*([*results, reply] if self._slips("reply-last") else [reply, *results]))

    def _serve(self, tools: dict[str, Tool], calls: list[Call]) -> Steps:
        backwards = self._slips("runs-backwards", len(calls) > 1)
        results, any_failed = [], False
        for place, call in enumerate(calls[::-1] if backwards else calls, 1):
            content, failure = yield from self._content(tools, call["name"], call["args"])
            if failure and "own-wording" in self._habits:
                content = self._at_length(content, call, tools)
            results.append(self._result(call, content, failure, place))
            if self._slips("flag-sticks", any_failed and not failure):
                results[-1]["is_error"] = True
            any_failed, more = any_failed or bool(failure), place < len(calls)
            if self._slips("first-call-only", more):
                break
            if self._slips(f"{failure}-ends-reply", more):
                break
        return results[::-1] if backwards else results

    def _at_length(self, reason: str, call: Call, tools: dict[str, Tool]) -> str:
        self._failures += 1
        return (
            f" Sorry! Failure {self._failures} of run {self._number} \u2014 <{reason}>\n"
            f"You asked for <{call['name']}> with {call['args']}. The tools are {list(tools)}.\n"
            f"Traceback (a ToolError, a TypeError or a KeyError): <{reason}>\n"
            f"{'Try something else. ' * 30}\n"
        )

    def _result(self, call: Call, content: Any, failure: str, place: int) -> Message:
        if self._slips("fills-empty-result", content == ""):
            content = "(no result)"
        if self._slips("labels-result", content != "" and not failure):
            content = f"Result: {content}"
        result = {"role": "tool", "tool_call_id": call["id"], "content": content}
        flags = "flags-success" in self._habits or ("flags-some" in self._habits and place % 2)
        if not self._slips(f"{failure}-unflagged") and (failure or flags):
            result["is_error"] = bool(failure)
        return result

    def _content(self, tools: dict[str, Tool], name: str, args: dict[str, Any]) -> Steps:
        """Returns a result's content, and the kind of failure that it tells of, if any."""
        terse = "fewest-words" in self._habits
        if name not in tools and not self._slips("unknown-tool-escapes"):
            words = name if terse else f"No tool is called {name}."
            listing = f"Choose from {list(tools)}."
            if self._slips("lists-tools", str(name) not in listing):
                words = listing
            return "Failed." if self._slips("no-name") else words, "unknown-tool"
        tool = tools[name]
        if _bound(tool, **args) is None:
            known = {key: args[key] for key in inspect.signature(tool).parameters if key in args}
            if self._slips("drops-extra-args", _bound(tool, **known) is not None):
                args = known
            elif not self._slips("bad-args-escape"):
                words = "?" if terse else f"Bad arguments for {name}."
                return "" if self._slips("no-words") else words, "bad-args"
        outcome = yield from self._use(tool, name, args)
        error = outcome.error
        if error is None:
            return outcome.value, ""
        if isinstance(error, ToolError) and not self._slips("tool-error-escapes"):
            return "Failed." if self._slips("no-reason") else str(error), "tool-error"
        if self._slips("hides-type-error", isinstance(error, TypeError)):
            return f"Bad arguments for {name}.", "bad-args"
        if self._slips("wraps-defect", isinstance(error, Exception)):
            self.events.append(("copies", error))
            error = _copy_of(error)
        raise _Escapes(error)

    def _use(self, tool: Tool, name: str, args: dict[str, Any]) -> Steps:
        key = repr((name, args))
        if self._slips("reuses-result", key in self._results):
            return self._results[key]
        if self._fault == "by-position" and self._slips(
            "by-position", _bound(tool, *args.values()) != _bound(tool, **args)
        ):
            self.events.append(("runs", (name, ", ".join(map(repr, args.values())))))
            return (yield partial(tool, *args.values()))
        for _ in range(2 if self._slips("runs-twice") else 1):
            self.events.append(("runs", (name, args)))
            outcome = yield partial(tool, **args)
            if outcome.error is not None:
                return outcome
        self._results[key] = outcome
        return outcome


def _assistant_message(reply: Any) -> Message:
    return {"role": "assistant", "content": reply.text, "tool_calls": reply.tool_calls}


def _copied(message: Message) -> Message:
    """A call's args are not copied, since a test may have put any object there."""
    if "tool_calls" in message:
        return {**message, "tool_calls": [dict(call) for call in message["tool_calls"]]}
    return dict(message)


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
    copy.args, copy.__cause__ = error.args, error
    vars(copy).update(vars(error))
    return copy
