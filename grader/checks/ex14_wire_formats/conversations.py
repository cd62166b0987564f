"""Seeded conversations in the course format. Each brings in one thing to get right."""

from collections.abc import Sequence
from functools import partial

from grader.checks import Scene
from grader.checks.ex14_wire_formats.samples import Samples, arguments, tool_name
from grader.kit.messages import Message, ModelReply


class Conversations:
    def __init__(self, provider: str, scene: Scene) -> None:
        self.provider = provider
        self.scene = scene

    def plain(self) -> list[list[Message]]:
        once = [self._user(), *self._step()]
        longer = [self._user(), *self._step(), *self._step(), *self._step(0), self._user()]
        bare = [self._user(), *self._step()]
        bare[1]["tool_calls"][0]["args"] = {}
        verbatim = [self._user(), *self._step(), *self._step()]
        verbatim[0]["content"] = f"  {self.scene.new_task()}?\n"
        verbatim[2]["content"] = f'{{"weight": {self.scene.number()}}}'
        verbatim[4]["content"] = str(self.scene.number())
        return [[self._user()], once, longer, bare, verbatim]

    def several_calls(self) -> list[list[Message]]:
        twins = [self._user(), *self._step(2)]
        first, second = twins[1]["tool_calls"]
        second.update(name=first["name"], args=first["args"])
        return [
            [self._user(), *self._step(3)],
            [self._user(), *self._step(2), *self._step(3), self._user()],
            twins,
        ]

    def failures(self) -> list[list[Message]]:
        messages = [self._user(), *self._step(), *self._step(4)]
        messages[2]["is_error"] = messages[5]["is_error"] = True
        messages[6]["is_error"] = False
        messages[7]["content"] = f"Error log: {self.scene.phrase()}"
        return [messages]

    def blanks(self) -> list[list[Message]]:
        no_result = [self._user(), *self._step()]
        no_result[2]["content"] = ""
        return [
            [self._user(), *self._step(text="")],
            [self._user(), *self._step(text=" \n")],
            [self._user(), *self._step(), *self._step(0, text=""), self._user()],
            [self._user(), *self._step(0, text="\n"), self._user()],
            no_result,
        ]

    def borrowed_ids(self) -> list[list[Message]]:
        a, b = self.scene.call_id(), self.scene.call_id()
        again = [self._user(), *self._step(ids=[a]), *self._step(2, ids=[b, a])]
        again += [*self._step(ids=[a]), *self._step(ids=[f"{a}_1"]), *self._step(ids=[f"{a}_2"])]
        odd = [self._user(), *self._step(3, ids=[f"tools.{a}:0", f"tools:{a}.0", f"n\u00ba {b}"])]
        if self.provider == "gemini":
            return [again, odd]
        # Two counts run together are no id: call 10 of reply 2 reads as call 0 of reply 21.
        long = [self._user(), *self._step(), *self._step(13)]
        long += [message for _ in range(20) for message in self._step(text="", ids=[a])]
        return [again, odd, long]

    def provider_data(self) -> list[list[Message]]:
        own = partial(self._step_of, self.provider)
        other = "gemini" if self.provider == "anthropic" else "anthropic"
        return [
            [self._user(), *own("thinking text labelled twin call")],
            [self._user(), *own("sealed call text bare"), *own("call")],
            [self._user(), *own("text signed sealed"), self._user()],
            [self._user(), *own("thinking"), self._user()],
            [self._user(), *own(""), self._user()],
            [self._user(), *self._step_of(other, "thinking text call"), *own("labelled")],
            self._around(own("labelled")),
        ]

    def _around(self, own: list[Message]) -> list[Message]:
        """Replies of another model, before and after the provider's own, that use the same id."""
        ids = [call["id"] for call in own[0]["tool_calls"]]
        return [self._user(), *self._step(ids=ids), *own, *self._step(ids=ids)]

    def _user(self) -> Message:
        return {"role": "user", "content": self.scene.new_task()}

    def _step(
        self, calls: int = 1, text: str | None = None, ids: Sequence[str] = ()
    ) -> list[Message]:
        """A reply and its results."""
        scene = self.scene
        asked = [
            {"name": tool_name(scene, at), "args": arguments(scene), "id": id}
            for at, id in enumerate(
                ids or [f"{'qzb'[n % 3]}{scene.number()}" for n in range(calls)]
            )
        ]
        return self._answered(ModelReply(f"{scene.phrase()}. " if text is None else text, asked))

    def _step_of(self, provider: str, outline: str) -> list[Message]:
        """A reply that holds a provider's data, and its results."""
        reply = Samples(provider, self.scene).of(*outline.split()).reply
        for call in reply.tool_calls:
            call["id"] = call["id"] or self.scene.call_id()
        return self._answered(reply)

    def _answered(self, reply: ModelReply) -> list[Message]:
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": f"{self.scene.phrase()}\n"}
            for call in reply.tool_calls
        ]
        return [reply.as_message(), *results]
