"""Puts the tools from a student's factory to work at a bank that keeps a record."""

from typing import Any

from grader.checking.evidence import outcome_of
from grader.checking.loop import mistakes as loop
from grader.checks import Failed, Scene, Student, crashed, expect, show
from grader.checks.ex07_contracts import mistakes
from grader.checks.ex07_contracts.scenarios import Step, ask_for_refunds
from grader.kit.errors import ToolError


class Counter:
    """Two clients, each with a tool of its own. Both are owed for the same two parcel ids.

    A third parcel is in `owed` too, with 0 crowns.
    """

    def __init__(self, student: Student, scene: Scene) -> None:
        self._student = student
        self._reference = f"R{scene.number()}"
        self.parcels = [f"P-{scene.number()}" for _ in range(2)]
        self.free_parcel = f"P-{scene.number()}"
        self._clients = [
            (
                f"key{scene.number()}",
                f"acct{scene.number()}",
                {parcel: scene.number() for parcel in self.parcels} | {self.free_parcel: 0},
            )
            for _ in range(2)
        ]

    def has_contract(self) -> None:
        seen = self._run([])
        made = f"The tool is `{seen['header']}`, with the docstring {seen['doc']!r}."
        self._keeps_secrets(made, made)
        header = seen["header"].replace("*, ", "")
        agreed = header == "refund_parcel(parcel_id: str) -> str"
        expect(agreed, mistakes.WRONG_REFUND_TOOL, f"The factory made `{seen['header']}`.")
        expect(seen["doc"], mistakes.WRONG_REFUND_TOOL, "The tool has no docstring.")

    def serves(self, *steps: Step) -> None:
        seen = self._run(list(steps))
        paid: set[tuple[int, str]] = set()
        story = ""
        for (client, parcel, trouble), (outcome, payments, same) in zip(
            steps, seen["steps"], strict=True
        ):
            token, account, owed = self._clients[client]
            error, value = outcome.error, outcome.value
            did = outcome_of(outcome)
            asked = f"{story}Client {client + 1}'s tool was asked for {parcel}"
            due = parcel in owed and (client, parcel) not in paid
            wanted = [[token, account, owed[parcel]]] if due else []
            if error and not same and not error.is_a("ToolError") and due and not trouble:
                raise crashed(error)
            elsewhere = not payments and (1 - client, parcel) in paid
            expect(
                payments == wanted,
                mistakes.STATE_SHARED if elsewhere else mistakes.WRONG_PAYMENT,
                f"{asked}. The calls of `pay` were {show(payments)}, and should be {wanted}.",
            )
            happened = f"{asked}, and {did}."
            self._keeps_secrets(error.message if error else repr(value), happened)
            if trouble:
                expect(same, loop.DEFECT_SWALLOWED, f"{happened} `pay` raised {trouble!r}.")
                story += f"The bank raised {type(trouble).__name__} for {parcel}. "
            elif due:
                # A 0 is not looked for: some seeds would put one in the reference.
                facts = [str(fact) for fact in (self._reference, owed[parcel]) if fact]
                plain = value.replace(",", "") if isinstance(value, str) else ""  # 1,200 is 1200
                told = all(fact in plain for fact in facts)
                expect(told, loop.WRONG_RETURN_VALUE, f"{happened} A string should hold {facts}.")
                paid.add((client, parcel))
                story += f"Client {client + 1} was refunded for {parcel}. "
            else:
                refused = error and error.is_a(ToolError.__name__)
                happened += " Nothing is owed, so it should raise a ToolError."
                expect(refused, mistakes.ERROR_NOT_REPORTED, happened, error=error)
        for (_, _, before), after in zip(self._clients, seen["owed"], strict=True):
            changed = f"`owed` was {before}, and is now {show(after)}."
            expect(after == before, mistakes.OWED_MUTATED, changed)

    def _run(self, steps: list[Step]) -> Any:
        seen = self._student.run(ask_for_refunds, self._clients, steps, self._reference)
        if "made" in seen:
            raise Failed(loop.WRONG_RETURN_VALUE, f"The factory returned {show(seen['made'])}.")
        return seen

    def _keeps_secrets(self, text: str, happened: str) -> None:
        for token, account, _ in self._clients:
            for label, secret in [("token", token), ("account", account)]:
                leak = f"{happened} The {label} is {secret!r}."
                expect(secret not in text, mistakes.SECRET_EXPOSED, leak)
