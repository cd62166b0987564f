"""Scenarios for idempotency keys, and for a wrapper that keeps a ledger."""

import copy
from collections.abc import Callable
from typing import Any

from grader.kit.messages import Call
from grader.stage.attempt import attempt
from grader.stage.new_process import another_hash
from grader.stage.tool_bench import Bench, Use

Ledger = dict[str, str]


def with_another_hash(code: Any, scenario: Callable[..., Any], *args: Any) -> Any:
    with another_hash():
        return scenario(code, *args)


def make_keys(code: Any, calls: list[Call]) -> list[Any]:
    return [(attempt(code.request_key, call), call) for call in map(copy.deepcopy, calls)]


def attempt_job(code: Any, uses: list[Use], ledger: Ledger, wrapper_each: bool) -> list[Any]:
    watched: list[Any] = []

    def entries() -> list[tuple[str, str]]:
        """The ledger as it stands. The checks read it only for the first use."""
        return [] if watched else list(ledger.items())

    bench = Bench(while_running=entries)
    owners = [(use.name, at if wrapper_each else 0) for at, use in enumerate(uses)]
    wrappers = {
        (name, at): code.once(name, bench.tool(name), ledger) for name, at in dict.fromkeys(owners)
    }
    for owner, use in zip(owners, uses, strict=True):
        seen = bench.watch(wrappers[owner], use)
        seen.ledger = entries()
        watched.append(seen)
    return watched
