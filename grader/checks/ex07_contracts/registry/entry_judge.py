"""The contract of one call through a registry, in the order of the exercise's text."""

import json
from dataclasses import dataclass
from typing import Any

from grader.checking.defects import not_passed_on
from grader.checking.evidence import outcome_of, quote_outcome
from grader.checking.loop import mistakes as loop
from grader.checking.wrapped_tools import INPUT_NOT_VALIDATED, TOOL_NOT_RUN
from grader.checks import Failed, Mistake, crashed, difference, expect, quote, same
from grader.checks.ex07_contracts import mistakes as m
from grader.checks.ex07_contracts.functions import Annotation, Function, as_json
from grader.checks.ex07_contracts.registry.scenarios import OwnValidationError
from grader.checks.ex07_contracts.registry.steps import EntryCall, Register
from grader.kit.errors import ToolError
from grader.kit.pictures import shorten

_NOT_JSON = object()


@dataclass
class EntryJudge:
    """`tool` is None if the name is not registered. The fields after it are what was seen."""

    request: EntryCall
    tool: Register | None
    is_async: bool | None
    runs: list[Any]
    outcome: Any
    cause: Any

    def judge(self) -> None:
        tool, args, gives = self.tool, self.request.args, self.request.gives
        if tool is None:
            return self._refused(
                [self.request.name], m.UNKNOWN_NAME_ACCEPTED, loop.UNKNOWN_TOOL_CRASHES
            )
        self._has_entry(tool)
        args = _read(args) if isinstance(args, str) else args
        if not isinstance(args, dict):
            return self._refused(["JSON"], m.BAD_JSON_HIDDEN, m.BAD_JSON_CRASHES)
        if bad := _bad_arguments(tool.function, args):
            return self._refused(list(bad), next(iter(bad.values())), m.BAD_ARGS_CRASH)
        self._handler_ran(tool, args)
        if isinstance(gives, ToolError):
            return self._stops_run(gives) if tool.stops_on_error else self._tells_model(gives)
        if isinstance(gives, BaseException):
            return self._raises_defect(gives)
        if tool.function.returns.refuses(gives):
            return self._refuses_result()
        return self._returns(tool.function.returns, gives)

    @property
    def _error(self) -> Any:
        return self.outcome.error

    @property
    def _told(self) -> str | None:
        """The whole message of the ToolError that was raised, if one was."""
        if self._error and self._error.is_a("ToolError"):
            return f"{self._error.message} {self._error.fields.get('message')}"
        return None

    def _expect(self, condition: object, mistake: Mistake, duty: str) -> None:
        if not condition:
            raise Failed(mistake, self._happened(duty), error=self._error)

    def _happened(self, duty: str) -> str:
        gives = self.request.gives
        does = quote_outcome(gives)
        does = "raises a ValidationError" if isinstance(gives, OwnValidationError) else does
        handler = f"The handler {does}, so " if self.runs else ""
        asked = "the entry" if self.runs else f"`{shorten(str(self.request), 120)}`"
        return f"{handler}{asked} should {duty}. It {outcome_of(self.outcome)}."

    def _has_entry(self, tool: Register) -> None:
        missing = f"`tools()` did not return a dict with a function for {self.request.name!r}."
        expect(self.is_async is not None, loop.WRONG_RETURN_VALUE, missing)
        kind = "an `async def`" if self.is_async else "a plain function"
        happened = f"The work is done by `{tool.worker}`, and its entry is {kind}."
        expect(self.is_async == tool.worker.startswith("async"), m.ASYNC_NOT_KEPT, happened)

    def _refused(self, words: list[str], accepted: Mistake, crash: Mistake) -> None:
        """Nothing runs, and a ToolError holds these words."""
        if self.runs:
            got = shorten(", ".join(map("=".join, self.runs[0][1].items())), 200) or "nothing"
            raise Failed(accepted, f"`{self.request}` should be refused. The handler got {got}.")
        self._expect(self._error, m.ERROR_NOT_REPORTED, "raise a ToolError")
        if self.tool and self.tool.stops_on_error and self._error.type_name == "RuntimeError":
            self._expect(False, m.MODE_IGNORED, "raise a ToolError, whatever on_error is")
        self._expect(self._told, crash, "raise a ToolError")
        for word in words:
            duty = f"raise a ToolError that holds {word!r}"
            self._expect(word in (self._told or ""), m.ERROR_NOT_REPORTED, duty)

    def _handler_ran(self, tool: Register, args: dict[str, Any]) -> None:
        if not self.runs:
            duty, said = "run the handler", outcome_of(self.outcome)
            self._expect(not self._told, m.GOOD_ARGS_REJECTED, duty)
            self._expect("coroutine" not in said, m.ASYNC_NOT_KEPT, duty)
            self._expect(self._error, TOOL_NOT_RUN, duty)
            misfit = any(words in said for words in ("() missing ", "() takes "))
            self._expect(not misfit, m.RAW_ARGS_PASSED, f"{duty} with a keyword for each parameter")
            raise crashed(self._error)
        for header, _ in self.runs:
            if header != tool.worker:
                raise Failed(m.WRONG_HANDLER, f"`{header}` ran in place of `{tool.worker}`.")
        expect(len(self.runs) == 1, loop.TOOL_RUN_TWICE, f"The handler ran {len(self.runs)} times.")
        function, got = tool.function, self.runs[0][1]
        validated = {name: function.parameters[name].validated(args[name]) for name in args}
        due = {name: repr(value) for name, value in (function.defaults | validated).items()}
        for name in due | got:
            if got.get(name) != due.get(name):
                one, other = (shorten(side.get(name, "nothing"), 100) for side in (got, due))
                happened = f"As `{name}`, the handler got {one}, and should get {other}."
                raise Failed(m.RAW_ARGS_PASSED, happened)

    def _tells_model(self, error: ToolError) -> None:
        duty = "raise a ToolError with that whole message"
        self._expect(self._error, m.ERROR_NOT_REPORTED, duty)
        self._expect(self._told, m.MODE_IGNORED, duty)
        self._expect(error.message in (self._told or ""), m.ERROR_NOT_REPORTED, duty)

    def _stops_run(self, error: ToolError) -> None:
        stops = self._error and self._error.is_a("RuntimeError") and not self._told
        self._expect(stops, m.MODE_IGNORED, "raise a RuntimeError")
        duty = f"raise a RuntimeError whose `__cause__` is that error, and not {self.cause!r}"
        self._expect(self.cause and self.cause.is_same_as(error), m.CAUSE_LOST, duty)

    def _raises_defect(self, defect: BaseException) -> None:
        error, stands_in = self._error, isinstance(defect, OwnValidationError)
        if not (error and (error.planted if stands_in else error.is_same_as(defect))):
            raise not_passed_on(defect, error, self._happened("raise that same object"))

    def _refuses_result(self) -> None:
        duty = "raise an exception that is not a ToolError"
        self._expect(self._error, m.OUTPUT_NOT_VALIDATED, duty)
        self._expect(not self._told, m.BAD_OUTPUT_RETURNED, duty)

    def _returns(self, returns: Annotation, gives: Any) -> None:
        due, found = returns.validated(gives), self.outcome.value
        if self._error:
            said = self._error.message
            self._expect("JSON serializable" not in said, m.OUTPUT_NOT_TEXT, "return JSON")
            refused = self._told or "validation error" in said
            self._expect(not refused, m.GOOD_OUTPUT_REJECTED, "accept that result")
            raise crashed(self._error)
        is_text = isinstance(due, str)
        read, due = (found, due) if is_text else (_read(found), as_json(due))
        if not same(read, due):
            raw = not is_text and isinstance(found, str) and same(read, as_json(gives))
            echoed = isinstance(gives, str) and found == gives != due
            mistake = m.OUTPUT_NOT_VALIDATED if raw or echoed else m.OUTPUT_NOT_TEXT
            duty = f"{quote(due)} as it is" if is_text else f"the JSON {quote(json.dumps(due))}"
            happened = self._happened(f"return {duty}")
            if type(read) is type(due) in (dict, list) or quote(read) == quote(due):
                happened += f" In that, {difference(read, due)}."
            raise Failed(mistake, happened)


def _bad_arguments(function: Function, args: dict[str, Any]) -> dict[str, Mistake]:
    """Each argument that is unknown, missing or invalid, with the mistake of accepting it."""
    bad = {name: m.UNKNOWN_ARG_ACCEPTED for name in args if name not in function.parameters}
    for name, type in function.parameters.items():
        if name not in args and name not in function.defaults:
            bad[name] = INPUT_NOT_VALIDATED
        elif name in args and type.refuses(args[name]):
            bad[name] = m.CONSTRAINTS_LOST if "Field" in type.source else INPUT_NOT_VALIDATED
    return bad


def _read(text: Any) -> Any:
    try:
        return json.loads(text) if isinstance(text, str) else _NOT_JSON
    except ValueError:
        return _NOT_JSON
