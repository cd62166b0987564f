"""Seeded responses of each provider, with the replies that they hold."""

from dataclasses import dataclass
from typing import Any

from grader.checks import Scene
from grader.kit.messages import Call, ModelReply
from grader.kit.provider_rules import Wire

STOP = {"anthropic": "end_turn", "gemini": "STOP"}


@dataclass
class Sample:
    """A response, and what should come of it. A call's id is None where it is to be made up."""

    provider: str
    reason: str
    response: Wire
    reply: ModelReply

    @property
    def pieces(self) -> list[Wire]:
        pieces: list[Wire] = self.reply.provider_data[self.provider]
        return pieces


@dataclass
class Samples:
    provider: str
    scene: Scene

    def of(self, *kinds: str, reason: str = "", cut_off: bool = False) -> Sample:
        """A response with one piece of each kind, in order.

        The kinds are "text", "space" (white space), "thinking", "sealed" (thinking that cannot be
        read), "call", "again" (the same request as the last) and "bare" (a call with no arguments).
        Gemini's calls have no id, except for a "labelled" one and its "twin", which asks for the
        same again. Its "signed" text has a signature.
        """
        pieces: list[Wire] = []
        reply = ModelReply(cut_off=cut_off, provider_data={self.provider: pieces})
        make = self._block if self.provider == "anthropic" else self._part
        for kind in kinds:
            pieces.append(make(kind, reply))
        usual = "tool_use" if reply.tool_calls and self.provider == "anthropic" else ""
        reason = reason or usual or STOP[self.provider]
        response: Wire = {"role": "assistant", "content": pieces, "stop_reason": reason}
        if self.provider == "gemini":
            content = {"role": "model", "parts": pieces}
            response = {"candidates": [{"content": content, "finish_reason": reason}]}
        return Sample(self.provider, reason, response, reply)

    def empty(self, reason: str, cut_off: bool = False) -> list[Sample]:
        """A response with no pieces, in each of the ways that this provider writes one."""
        samples = [self.of(reason=reason, cut_off=cut_off) for _ in range(3)]
        if self.provider == "anthropic":
            return samples[:1]
        del samples[1].response["candidates"][0]["content"]["parts"]
        del samples[2].response["candidates"][0]["content"]
        return samples

    def _block(self, kind: str, reply: ModelReply) -> Wire:
        if kind in ("text", "space", "signed"):
            return {"type": "text", "text": self._text(kind, reply)}
        if kind == "thinking":
            return {"type": "thinking", "thinking": self._thought(), "signature": self._seal()}
        if kind == "sealed":
            return {"type": "redacted_thinking", "data": self._seal()}
        call = self._call(kind, reply, f"toolu_{self.scene.number()}")
        return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}

    def _part(self, kind: str, reply: ModelReply) -> Wire:
        if kind in ("text", "space"):  # a later one says outright that it is no thought
            flag = {"thought": False} if reply.text else {}
            return {**flag, "text": self._text(kind, reply)}
        if kind == "signed":
            return {"text": self._text(kind, reply), "thought_signature": self._seal()}
        if kind == "thinking":
            return {"text": self._thought(), "thought": True}
        if kind == "sealed":
            return {"text": "", "thought_signature": self._seal()}
        signed = {} if reply.tool_calls else {"thought_signature": self._seal()}
        id = self.scene.call_id() if kind in ("labelled", "twin") else None
        call = self._call(kind, reply, id)
        return {"function_call": {key: value for key, value in call.items() if value}, **signed}

    def _text(self, kind: str, reply: ModelReply) -> str:
        text = "\n\n" if kind == "space" else f"{self.scene.phrase()}. "
        reply.text += text
        return text

    def _thought(self) -> str:
        return f"Perhaps {self.scene.phrase()}"

    def _seal(self) -> str:
        return f"c2Vh{self.scene.number()}"

    def _call(self, kind: str, reply: ModelReply, id: str | None) -> Call:
        if kind in ("again", "twin"):
            call = {**reply.tool_calls[-1], "id": id}
        else:
            args = {} if kind == "bare" else arguments(self.scene)
            call = {"name": tool_name(self.scene, len(reply.tool_calls)), "args": args, "id": id}
        reply.tool_calls.append(call)
        return call


def tool_name(scene: Scene, position: int) -> str:
    """With three or more in a reply, no sort keeps their order."""
    return f"{('price', 'weigh', 'find')[position % 3]}_{scene.number()}"


def arguments(scene: Scene) -> dict[str, Any]:
    return {"item": scene.number(), "via": ["Skerry", None]}
