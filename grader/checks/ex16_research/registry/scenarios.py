"""Makes registries, and uses one beside the tools themselves."""

import inspect
from typing import Any

from grader.checks.ex16_research.scenarios import Setting, call, new_job, printing


def describe(code: Any, names: list[str]) -> dict[str, Any]:
    """What a registry offers, and the docstrings of the tools with these names."""
    registry = code.make_registry(new_job(Setting())[0])
    if not (hasattr(registry, "specs") and hasattr(registry, "tools")):
        return {"type": type(registry).__name__}
    docstrings = {name: inspect.getdoc(code.namespace.get(name)) or "" for name in names}
    return {"specs": registry.specs(), "names": list(registry.tools()), "docstrings": docstrings}


async def use_registry(
    code: Any, setting: Setting, calls: list[tuple[str, dict[str, Any]]], order: list[int]
) -> dict[str, Any]:
    """Make a registry for each job in `order`. Make each call through job 0's, and on a twin."""
    *jobs, twin = (new_job(setting)[0] for _ in range(3))
    steps = []
    with printing() as printed:
        registries = [code.make_registry(jobs[number]) for number in order]
        tools = registries[order.index(0)].tools()
    for name, args in calls:
        direct = await call(getattr(code, name), twin, **args)
        bound = await call(tools[name], **args)
        same_records = (jobs[0].found, jobs[0].pages) == (twin.found, twin.pages)
        steps.append((direct, bound, same_records))
    new = len(set(map(id, registries))) == len(order)
    return {"steps": steps, "new": new, "printed": printed.getvalue()}
