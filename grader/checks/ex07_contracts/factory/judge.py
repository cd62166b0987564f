"""Judges the tools that a factory made, by what they paid and what they told the model."""

from dataclasses import dataclass
from typing import Any

from grader.checking.defects import expect_reaches_caller
from grader.checking.evidence import abridged, outcome_of
from grader.checking.findings import showing
from grader.checking.loop.mistakes import WRONG_RETURN_VALUE
from grader.checks import Case, Failed, crashed, difference, expect, quote, same, show
from grader.checks.ex07_contracts import mistakes as m
from grader.checks.ex07_contracts.factory.scenarios import Client, Refund, ask_for_refunds
from grader.engine.observations import strings_in


@dataclass
class Refunds:
    """Clients, and the refunds that they ask for. With none, the tool's contract is judged."""

    clients: list[Client]
    refunds: list[Refund]

    def case(self) -> Case:
        return Case(ask_for_refunds, [self.clients, self.refunds], self._judge, self._given)

    def _given(self, upto: int | None = None) -> str:
        lines = [
            f"tool{number} = make_refund_tool(pay, {', '.join(map(quote, client))})"
            for number, client in enumerate(self.clients, 1)
        ]
        calls = [
            f"tool{client + 1}(parcel_id={quote(parcel)})"
            + ("" if isinstance(reply, str) else f"  # pay raises {type(reply).__name__}")
            for client, parcel, reply in self.refunds[:upto]
        ]
        return "\n".join(lines + abridged(calls, 2, 4))

    def _judge(self, seen: Any) -> None:
        if "made" in seen:
            raise Failed(WRONG_RETURN_VALUE, f"The factory returned {show(seen['made'])}.")
        if not self.refunds:
            self._judge_contract(seen["header"], seen["doc"])
        paid: set[tuple[int, str]] = set()
        for at, (refund, came) in enumerate(zip(self.refunds, seen["refunds"], strict=True)):
            with showing(self._given, at + 1):
                self._judge_refund(refund, paid, *came)
        for (_, _, before), after in zip(self.clients, seen["owed"], strict=True):
            expect(after == before, m.OWED_MUTATED, f"In `owed`, {difference(after, before)}.")

    def _judge_contract(self, header: str, doc: str | None) -> None:
        made = f"The tool is `{header}`, with the docstring {doc!r}."
        self._keeps_secrets(made, made)
        agreed = header.replace("*, ", "") == "refund_parcel(parcel_id: str) -> str"
        expect(agreed and doc, m.WRONG_REFUND_TOOL, made)

    def _judge_refund(
        self, refund: Refund, paid: set[tuple[int, str]], outcome: Any, payments: list[Any]
    ) -> None:
        client, parcel, reply = refund
        token, account, owed = self.clients[client]
        error, happened = outcome.error, f"For {quote(parcel)}, the tool {outcome_of(outcome)}."
        is_due = parcel in owed and (client, parcel) not in paid
        if is_due and error and not (error.planted or error.is_a("ToolError")) and not payments:
            raise crashed(error)
        due = [[token, account, owed[parcel]]] if is_due else []
        shared = not payments and (1 - client, parcel) in paid
        calls = f"{happened} The calls of `pay` were {show(payments)}, and should be {due}."
        expect(same(payments, due), m.STATE_SHARED if shared else m.WRONG_PAYMENT, calls)
        said = [error.message, *strings_in(error)] if error else [repr(outcome.value)]
        self._keeps_secrets(" ".join(said), happened)
        if not is_due:
            happened += " Nothing is owed, so it should raise a ToolError."
            expect(error and error.is_a("ToolError"), m.ERROR_NOT_REPORTED, happened, error=error)
        elif isinstance(reply, BaseException):
            expect_reaches_caller(reply, error, f"`pay` raised {show(reply)}. {happened}")
        elif error:
            raise crashed(error)
        else:
            facts = [reply, str(owed[parcel])]
            text = outcome.value if isinstance(outcome.value, str) else ""
            told = all(fact in text.replace(",", "") for fact in facts)  # 1,200 is 1200
            expect(told, WRONG_RETURN_VALUE, f"{happened} A string should hold {quote(facts)}.")
            paid.add((client, parcel))

    def _keeps_secrets(self, text: str, happened: str) -> None:
        for token, account, _ in self.clients:
            for label, secret in [("token", token), ("account", account)]:
                expect(
                    secret not in text, m.SECRET_EXPOSED, f"{happened} The {label} is {secret!r}."
                )
