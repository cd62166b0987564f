"""Exercise 7's scenarios. The checks import this file, so it leaves pydantic until it is needed."""

import inspect
from typing import Any

from grader.kit.errors import ToolError
from grader.stage.attempt import attempt

Step = tuple[int, str, Exception | None]
"""Which client asks, for which parcel, and what the bank raises."""


def describe(code: Any, header: str, doc: str | None) -> Any:
    """The spec of the function with this `def` line, and the calls that were made of it."""
    from grader.stage.typed_tools import define

    runs: list[Any] = []
    return code.tool_spec(define(header, runs.append, doc)), runs


async def use_tool(code: Any, header: str, requests: list[Any], options: dict[str, str]) -> Any:
    from grader.stage.typed_tools import use

    return await use(code.Registry(), header, requests, options)


def register_each(code: Any, rows: list[tuple[str, str, str]], stand_in: str | None) -> Any:
    """Each row is a `def` line, a docstring and an `on_error`. `stand_in` is a handler's line.

    Every tool notes its place when it runs, and then fails, to show its failure mode.
    """
    from grader.stage.typed_tools import define

    ran: list[int] = []

    def made(header: str, place: int, doc: str | None = None) -> Any:
        def body(_: object) -> None:
            ran.append(place)
            raise ToolError("Out of stamps")

        return define(header, body, doc)

    registry, other, errors = code.Registry(), code.Registry(), []
    for place, (header, doc, mode) in enumerate(rows):
        handler = {"handler": made(stand_in, place)} if stand_in else {}
        function = made(header, place, doc)
        errors.append(attempt(registry.register, function, on_error=mode, **handler).error)
    tools = registry.tools()
    if isinstance(tools, dict):
        tools = {name: [attempt(entry).error, ran and ran.pop()] for name, entry in tools.items()}
    return {"errors": errors, "specs": registry.specs(), "tools": tools, "other": other.tools()}


def ask_for_refunds(code: Any, clients: list[Any], steps: list[Step], reference: str) -> Any:
    """Make a tool for each client, and take the steps at a bank that keeps a record."""
    payments: list[Any] = []
    trouble = None

    def pay(token: str, account: str, crowns: int) -> dict[str, Any]:
        payments.append([token, account, crowns])
        if trouble:
            raise trouble
        return {"reference": reference, "token": token, "account": account, "crowns": crowns}

    tools = [code.make_refund_tool(pay, *client) for client in clients]
    if not callable(tools[0]):
        return {"made": tools[0]}
    seen = []
    for client, parcel, trouble in steps:
        payments = []
        outcome = attempt(tools[client], parcel_id=parcel)
        seen.append([outcome, payments, outcome.error is trouble])
    header = f"{getattr(tools[0], '__name__', '')}{inspect.signature(tools[0], eval_str=True)}"
    owed = [client[2] for client in clients]
    return {"header": header, "doc": inspect.getdoc(tools[0]), "owed": owed, "steps": seen}
