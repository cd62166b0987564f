"""Follows a case's steps, and judges what each registry holds. `entry_judge.py` judges a call."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from grader.checking.loop.mistakes import TOOL_RUN_TWICE, WRONG_RETURN_VALUE
from grader.checks import Case, Failed, Mistake, compare, crashed, expect, quote
from grader.checks.ex07_contracts import mistakes as m
from grader.checks.ex07_contracts.registry.entry_judge import EntryJudge
from grader.checks.ex07_contracts.registry.scenarios import take_steps
from grader.checks.ex07_contracts.registry.steps import EntryCall, Look, Register, RegistryStep
from grader.checks.ex07_contracts.spec.judge import expect_spec


def case(*steps: RegistryStep) -> Case:
    """Any fault after a refused registration is blamed on it. So play those steps before it too."""
    sent = [step.sent() for step in steps]
    return Case(take_steps, [sent], lambda seen: _judge(steps, seen), lambda: _given(steps[:1]))


def _judge(steps: Sequence[RegistryStep], seen: list[Any]) -> None:
    held: defaultdict[int, dict[str, Register]] = defaultdict(dict)
    refusal = None
    for at, (step, outcome) in enumerate(zip(steps, seen, strict=True)):
        tools = held[step.registry]
        try:
            if isinstance(step, Register):
                refusal = _judge_registration(step, tools, *outcome)
            elif isinstance(step, Look):
                _judge_contents(tools, *outcome)
            else:
                EntryJudge(step, tools.get(step.name), *outcome).judge()
        except Failed as failed:
            if refusal and failed.mistake is not refusal:
                failed.mistake = refusal
                failed.happened = f"A refused `register` changed the registry. {failed.happened}"
            failed.given = _given(steps[: at + 1])
            raise


def _given(steps: Sequence[RegistryStep]) -> str:
    """The registrations and the last step. The calls between them are only counted."""
    *before, last = steps
    shown = [*(step for step in before if isinstance(step, Register)), last]
    lines = [f"registry{step.registry + 1 if step.registry else ''}.{step}" for step in shown]
    if calls := [step for step in before if isinstance(step, EntryCall)]:
        lines.insert(-1, f"# Earlier calls that went well: {len(calls)}. The last: {calls[-1]}")
    return "\n".join(lines)


def _judge_registration(
    step: Register, tools: dict[str, Register], error: Any, runs: list[Any]
) -> Mistake | None:
    """If it was rightly refused, returns the mistake that any change to the registry would be."""
    name, mode = step.function.name, step.options.get("on_error", "return")
    expect(not runs, TOOL_RUN_TWICE, f"`register` ran {name}, which nobody had called.")
    if name in tools:
        mistake, cause = m.DUPLICATE_ACCEPTED, f"The name {name} was taken"
    elif mode not in ("return", "raise"):
        mistake, cause = m.BAD_MODE_ACCEPTED, f"on_error was {mode!r}"
    elif error:
        happened = f"The name {name} was free, and `register` raised {error!r}"
        expect(error.type_name != "ValueError", m.GOOD_TOOL_REFUSED, happened, error=error)
        raise crashed(error)
    else:
        tools[name] = step
        return None
    did = f"raised {error.type_name}, not ValueError" if error else "raised nothing"
    expect(error and error.is_a("ValueError"), mistake, f"{cause}, and `register` {did}.")
    return mistake


def _judge_contents(tools: dict[str, Register], specs: Any, entries: Any) -> None:
    names = list(tools)
    if not isinstance(specs, list):
        raise Failed(WRONG_RETURN_VALUE, f"`specs()` returned {quote(specs)}.")
    expect(isinstance(entries, list), WRONG_RETURN_VALUE, f"`tools()` returned {entries}.")
    listed = [str(spec.get("name") if isinstance(spec, dict) else spec) for spec in specs]
    happened = f"A registry in which nothing was registered holds {quote(listed or entries)}."
    expect(names or not (listed or entries), m.REGISTRY_SHARED, happened)
    happened = "`specs()` does not list the tools as they were registered."
    expect(listed == names, m.WRONG_LISTING, happened, compare("The names", names, listed))
    happened = f"`tools()` has {quote(entries)}, and should have {quote(names)}."
    expect(sorted(entries) == sorted(names), m.WRONG_LISTING, happened)
    for spec, registered in zip(specs, tools.values(), strict=True):
        expect_spec(spec, registered.function)
