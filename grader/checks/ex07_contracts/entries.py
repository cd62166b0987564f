"""Makes calls through a student's registry, and judges what came of each."""

import json
from typing import Any, NamedTuple

from grader.checking.evidence import outcome_of
from grader.checking.findings import crash_about
from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Mistake, Student, crashed, expect, show
from grader.checks.ex07_contracts import mistakes
from grader.checks.ex07_contracts.scenarios import use_tool
from grader.kit.pictures import count, write_call


class Ask(NamedTuple):
    """A call of an entry, or with a name in `call`, of `registry.call`.

    `gives` is an expression for what the handler returns or raises.
    """

    args: Any
    gives: str = "'done'"
    call: str | None = None


def uses(student: Student, header: str, *asks: Ask, **options: str) -> list["Use"]:
    """Register the function with this `def` line and these options, and make each call."""
    with crash_about(f"`{header}` was being registered"):
        record = student.run(use_tool, header, [tuple(ask) for ask in asks], options)
    # A record is cut short only if there was no entry to call, and then its first Use fails.
    return [Use(header, ask, options, seen) for ask, seen in zip(asks, record, strict=False)]


def use(student: Student, header: str, args: Any, gives: str = "'done'") -> "Use":
    return uses(student, header, Ask(args, gives))[0]


class Use:
    """What came of one call."""

    def __init__(self, header: str, ask: Ask, options: dict[str, str], seen: Any) -> None:
        args, self.gives, call = ask
        self.seen = seen
        self.error = seen.error
        self._handler = options.get("handler")
        self._stops_on_error = options.get("on_error") == "raise"
        request = f"call({call!r}, {args!r})" if call else write_call(name_in(header), args)
        mode = f" with on_error={options['on_error']!r}" if "on_error" in options else ""
        handler = f", with the handler `{self._handler}`" if self._handler else ""
        self.given = f"`{header}` was registered{mode}{handler}. For `{request}`,"
        expect(seen.starts_empty, mistakes.REGISTRY_SHARED, "A new registry already holds tools.")
        if not seen.has_entry:
            by_handler = self._handler and name_in(self._handler) in str(seen.value)
            raise Failed(
                mistakes.CONTRACT_FROM_HANDLER if by_handler else loop.WRONG_RETURN_VALUE,
                f"`{header}` was registered{handler}, and `tools()` returned {show(seen.value)}.",
            )
        worker = self._handler or header
        expect(
            seen.entry_is_async == worker.startswith("async"),
            mistakes.ASYNC_NOT_KEPT,
            f"The work is done by `{worker}`, and its entry is "
            f"{'an `async def`' if seen.entry_is_async else 'a plain function'}.",
        )

    @property
    def outcome(self) -> str:
        return outcome_of(self.seen)

    @property
    def _tells_model(self) -> bool:
        return bool(self.error and self.error.is_a("ToolError"))

    def passes_on(self, args: dict[str, Any]) -> None:
        """The handler gets `args`, and all goes well."""
        self._handler_ran()
        got = self.seen.runs[0][1]
        same = got == args and all(type(got[name]) is type(args[name]) for name in args)
        happened = f"{self.given} the handler got {show(got, 200)}, and should get {args}."
        expect(same, mistakes.RAW_ARGS_PASSED, happened)
        self.returns_text("done")

    def returns_text(self, text: str) -> None:
        expect(self._result() == text, mistakes.OUTPUT_NOT_TEXT, self._after(f"return {text!r}"))

    def returns_json(self, value: Any) -> None:
        happened = self._after(f"return the text {json.dumps(value)!r}")
        try:
            read = json.loads(self._result())
        except (TypeError, ValueError):
            raise Failed(mistakes.OUTPUT_NOT_TEXT, happened) from None
        mistake = mistakes.OUTPUT_NOT_VALIDATED
        if isinstance(read, str) and not self.gives.startswith("'"):
            mistake = mistakes.OUTPUT_NOT_TEXT
        expect(read == value and type(read) is type(value), mistake, happened)

    def refuses(self, words: list[str], accepted: Mistake, crash: Mistake) -> None:
        """Nothing runs, and a ToolError holds these words."""
        if self.seen.runs:
            got = show(self.seen.runs[0][1])
            raise Failed(accepted, f"{self.given} the handler ran, with {got}.")
        happened = f"{self.given} it {self.outcome}."
        expect(self.error, mistakes.ERROR_NOT_REPORTED, f"{happened} It should raise a ToolError.")
        if self._stops_on_error and self.error.type_name == "RuntimeError":
            crash = mistakes.MODE_IGNORED
            happened += " The model should hear of its own mistakes, whatever on_error is."
        expect(self._tells_model, crash, happened, error=self.error)
        for word in words:
            lacks = f"{happened} That should hold {word!r}."
            expect(word in self.error.message, mistakes.ERROR_NOT_REPORTED, lacks)

    def refuses_result(self) -> None:
        self._handler_ran()
        happened = self._after("raise an exception that is not a ToolError")
        expect(self.error, mistakes.OUTPUT_NOT_VALIDATED, happened)
        expect(not self._tells_model, mistakes.BAD_OUTPUT_RETURNED, happened)

    def tells_model(self, message: str) -> None:
        self._handler_ran()
        happened = self._after("raise a ToolError with that message")
        expect(self.error, mistakes.ERROR_NOT_REPORTED, happened)
        expect(self._tells_model, mistakes.MODE_IGNORED, happened)
        expect(message in self.error.message, mistakes.ERROR_NOT_REPORTED, happened)

    def stops_run(self) -> None:
        self._handler_ran()
        happened = self._after("raise a RuntimeError whose `__cause__` is that error")
        stops = self.error and self.error.is_a("RuntimeError") and not self._tells_model
        expect(stops, mistakes.MODE_IGNORED, happened)
        expect(self.seen.caused_by_it, mistakes.MODE_IGNORED, f"{happened} It lacks that cause.")

    def raises_defect(self) -> None:
        self._handler_ran()
        expect(self.seen.same_error, loop.DEFECT_SWALLOWED, self._after("raise the same object"))

    def _after(self, duty: str) -> str:
        gives = self.gives.replace("own_validation_error()", "a ValidationError of its own")
        did = f"{'raised' if self.seen.handler_raises else 'returned'} {gives}"
        return f"{self.given} the handler {did}. The entry should {duty}. It {self.outcome}."

    def _result(self) -> Any:
        self._handler_ran()
        if self.error and "JSON serializable" in self.error.message:
            raise Failed(mistakes.OUTPUT_NOT_TEXT, self._after("return JSON"), error=self.error)
        if self.error:
            refused = self._tells_model or "validation error" in self.error.message
            happened = self._after("accept that")
            expect(not refused, mistakes.GOOD_OUTPUT_REJECTED, happened, error=self.error)
            with crash_about(f"{self.given} the handler returned {self.gives}"):
                raise crashed(self.error)
        return self.seen.value

    def _handler_ran(self) -> None:
        runs, happened = self.seen.runs, f"{self.given} the handler never ran. It {self.outcome}."
        if not runs:
            expect(not self._tells_model, mistakes.GOOD_ARGS_REJECTED, happened)
            expect("coroutine" not in self.outcome, mistakes.ASYNC_NOT_KEPT, happened)
            expect(self.error, mistakes.WRONG_HANDLER, happened)
            short = self._handler and "required positional argument" in self.error.message
            expect(not short, mistakes.RAW_ARGS_PASSED, happened, error=self.error)
            raise crashed(self.error)
        real = self._handler and any(who == "function" for who, _ in runs)
        expect(not real, mistakes.WRONG_HANDLER, f"{self.given} the function itself ran.")
        ran = f"{self.given} the handler ran {count(len(runs), 'time')}."
        expect(len(runs) == 1, loop.TOOL_RUN_TWICE, ran)


def name_in(header: str) -> str:
    return header.partition("(")[0].split()[-1]
