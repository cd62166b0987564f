"""Builds the pieces of a provider's response, and the reply that they hold."""

import itertools
from dataclasses import dataclass
from typing import Any

from grader.checks import Scene, awkward
from grader.kit.messages import Call, ModelReply
from grader.kit.provider_rules import Wire

_ARG_NAMES = [*awkward.NAMES, "text", "input", "thought", "function_call", "output", "Item"]


def awkward_values(scene: Scene) -> dict[str, list[Any]]:
    """The values of `text`, `args` and `tool` in `Replies`, for a sweep."""
    texts = [text for text in awkward.texts(scene) if text not in ("\n\t", "None", "false")]
    del texts[0], texts[-2]  # the examples have plain text, and one long text is enough
    items = list(zip(_ARG_NAMES, itertools.cycle(awkward.values(scene))))
    args = [{"item": 1}, {"item": 0}, *(dict(items[at::8]) for at in range(8))]
    return {"text": [None, *texts], "args": args, "tool": ["", "Post-Office_v2", "function_call"]}


@dataclass
class Replies:
    """Makes replies. Each piece gets a fresh value, unless one is set here."""

    provider: str
    scene: Scene
    text: str | None = None
    args: dict[str, Any] | None = None
    tool: str = ""

    def of(self, outline: str) -> ModelReply:
        """A reply with a piece for each word. A call's id is None where it is to be made up.

        The words are "text", "echo" (the same text again), "space" (white space), "empty" (""),
        "thinking", "sealed" (thinking that cannot be read), "call", "again" (the same request as
        the last) and "bare" (a call with no arguments). Gemini's calls have no id, except for a
        "labelled" one and its "twin", which asks for the same again. Its "signed" text has a
        signature.
        """
        pieces: list[Wire] = []
        reply = ModelReply(provider_data={self.provider: pieces})
        make = self._block if self.provider == "anthropic" else self._part
        for word in outline.split():
            pieces.append(make(word, reply))
        return reply

    def _block(self, word: str, reply: ModelReply) -> Wire:
        if word in ("text", "echo", "space", "empty", "signed"):
            return {"type": "text", "text": self._text(word, reply)}
        if word == "thinking":
            return {"type": "thinking", "thinking": self._thought(), "signature": self._seal()}
        if word == "sealed":
            return {"type": "redacted_thinking", "data": self._seal()}
        call = self._call(word, reply, f"toolu_01A-{self.scene.number()}")
        return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}

    def _part(self, word: str, reply: ModelReply) -> Wire:
        if word in ("text", "echo", "space", "empty"):  # a later one says that it is no thought
            flag = {"thought": False} if reply.text else {}
            return {**flag, "text": self._text(word, reply)}
        if word in ("signed", "sealed"):
            text = self._text(word, reply) if word == "signed" else ""
            return {"text": text, "thought_signature": self._seal()}
        if word == "thinking":
            return {"text": self._thought(), "thought": True}
        signed = {} if reply.tool_calls else {"thought_signature": self._seal()}
        id = f"Fc.{self.scene.number()}:0" if word in ("labelled", "twin") else None
        call = self._call(word, reply, id)
        return {"function_call": {key: value for key, value in call.items() if value}, **signed}

    def _text(self, word: str, reply: ModelReply) -> str:
        usual = f"{self.scene.phrase()}. " if self.text is None else self.text
        text = {"space": " \t\r\n", "empty": "", "echo": reply.text}.get(word, usual)
        reply.text += text
        return text

    def _thought(self) -> str:
        return f"Perhaps {self.scene.phrase()}"

    def _seal(self) -> str:
        return f"c2Vh{self.scene.number()}"

    def _call(self, word: str, reply: ModelReply, id: str | None) -> Call:
        if word in ("again", "twin"):
            call = {**reply.tool_calls[-1], "id": id}
        else:
            # With three or more in a reply, no sort keeps the order of the names.
            verb = ("price", "weigh", "find")[len(reply.tool_calls) % 3]
            args = {} if word == "bare" else self.args or {"item": self.scene.number()}
            call = {"name": self.tool or f"{verb}_{self.scene.number()}", "args": args, "id": id}
        reply.tool_calls.append(call)
        return call
