"""Asks the factory's tools for refunds, at a bank that keeps a record."""

import inspect
from typing import Any

from grader.stage.attempt import attempt_or_stop
from grader.stage.planted import give

Client = tuple[str, str, dict[str, Any]]
"""A token, an account, and what is owed."""

Refund = tuple[int, str, str | BaseException]
"""Which client asks, for which parcel, and the bank's reference or what the bank raises."""


def ask_for_refunds(code: Any, clients: list[Client], refunds: list[Refund]) -> Any:
    """Each client has a tool. A refund's payments include any that were made before it."""
    payments: list[Any] = []
    reply: Any = ""

    def pay(token: str, account: str, crowns: int) -> dict[str, Any]:
        payments.append([token, account, crowns])
        return {"reference": give(reply), "token": token, "account": account, "crowns": crowns}

    tools = [code.make_refund_tool(pay, *client) for client in clients]
    if not callable(tools[0]):
        return {"made": tools[0]}
    seen = []
    for client, parcel, reply in refunds:  # noqa: B007  (`pay` reads it)
        seen.append([attempt_or_stop(tools[client], parcel_id=parcel), payments])
        payments = []
    header = f"{getattr(tools[0], '__name__', '')}{inspect.signature(tools[0], eval_str=True)}"
    owed = [client[2] for client in clients]
    return {"header": header, "doc": inspect.getdoc(tools[0]), "owed": owed, "refunds": seen}
