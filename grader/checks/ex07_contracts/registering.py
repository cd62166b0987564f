"""Registers several tools, and judges what the registry then holds."""

from typing import Any

from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checks import Failed, Mistake, Student, compare, crashed, expect, show
from grader.checks.ex07_contracts import mistakes
from grader.checks.ex07_contracts.scenarios import register_each
from grader.checks.ex07_contracts.specs import expect_spec

Registration = tuple[str, str]
"""A tool's name, and its `on_error`."""

_STAND_IN = "def stand_in(**args)"


def _header(name: str, place: int) -> str:
    return f"def {name}(item{place}: int = 0) -> str"


def keeps(student: Student, registrations: list[Registration], with_handlers: bool = False) -> None:
    seen = _run(student, registrations, with_handlers)
    for error in filter(None, seen["errors"]):
        raise crashed(error)
    _holds(seen, registrations)


def keeps_contract(student: Student, name: str) -> None:
    """What holds for a function by itself holds with an untyped handler too."""
    keeps(student, [(name, "return")])
    try:
        keeps(student, [(name, "return")], with_handlers=True)
    except Failed as change:
        given = f"{name} works by itself, but not with the handler `{_STAND_IN}`."
        happened = f"{given} {change.happened}"
        mistake = mistakes.CONTRACT_FROM_HANDLER
        raise Failed(mistake, happened, change.comparison, change.error) from None


def refuses(student: Student, name: str, second: Registration, mistake: Mistake) -> None:
    """After a tool called `name`, the `second` registration is refused."""
    first = (name, "return")
    keeps(student, [first])
    seen = _run(student, [first, second], False)
    error = seen["errors"][1]
    then = f"another {name}" if second[0] == name else second[0]
    given = f"{name} was registered, and then {then} with on_error={second[1]!r}."
    did = f"raised {error.type_name}, not ValueError" if error else "raised nothing"
    expect(error and error.is_a("ValueError"), mistake, f"{given} That {did}.")
    try:
        _holds(seen, [first])
    except Failed as change:
        happened = f"{given} That was refused, but changed the registry. {change.happened}"
        raise Failed(mistake, happened, change.comparison) from None


def _run(student: Student, registrations: list[Registration], with_handlers: bool) -> Any:
    rows = [
        (_header(name, place), f"Tool {place}.", mode)
        for place, (name, mode) in enumerate(registrations)
    ]
    seen = student.run(register_each, rows, _STAND_IN if with_handlers else None)
    for method, kind in [("specs", list), ("tools", dict)]:
        returned = f"`{method}()` returned {show(seen[method])}, and not a {kind.__name__}."
        expect(isinstance(seen[method], kind), WRONG_RETURN_VALUE, returned)
    if isinstance(seen["other"], dict) and seen["other"]:
        held = f"A registry in which nothing was registered holds {show(list(seen['other']))}."
        raise Failed(mistakes.REGISTRY_SHARED, held)
    return seen


def _holds(seen: Any, registrations: list[Registration]) -> None:
    names = [name for name, _ in registrations]
    listed = [str(spec.get("name") if isinstance(spec, dict) else spec) for spec in seen["specs"]]
    expect(
        listed == names,
        mistakes.REGISTRY_SHARED if len(listed) > len(names) else mistakes.WRONG_SPEC,
        "`specs()` does not list the tools as they were registered.",
        compare("The names in specs()", names, listed),
    )
    held = f"`tools()` has {show(list(seen['tools']))}, and should have {names}."
    expect(sorted(seen["tools"]) == sorted(names), WRONG_RETURN_VALUE, held)
    for place, (name, mode) in enumerate(registrations):
        expect_spec(
            seen["specs"][place],
            _header(name, place),
            description=f"Tool {place}.",
            input_schema={"properties": {f"item{place}": {"type": "integer"}}},
            output_schema={"type": "string"},
        )
        error, ran = seen["tools"][name]
        if ran == []:  # the checks of a single entry say why
            raise Failed(None, f"The entry for {name} did not run its handler: {error!r}.")
        expect(ran == place, mistakes.WRONG_HANDLER, f"The entry for {name} ran another handler.")
        did = f"raised {error.type_name}" if error else "raised nothing"
        happened = f"{name} has on_error={mode!r}. For a ToolError, its entry {did}."
        expect(error, mistakes.ERROR_NOT_REPORTED, happened)
        expect(error.is_a("ToolError") == (mode == "return"), mistakes.MODE_IGNORED, happened)
