"""Calls the three plain functions of exercise 11."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grader.kit.messages import ModelReply
from grader.stage.copies import deep_copy


def call_with_list(code: Any, name: str, items: list[Any], *more: Any) -> tuple[Any, bool]:
    """What the function returns, and whether it left `items` as they were."""
    before = deep_copy(items)
    return getattr(code, name)(items, *more), items == before


def ask_why_stop(code: Any, reply: ModelReply, rows: Sequence[Sequence[Any]]) -> list[Any]:
    """Each row says whether the reply is cut off, and then has the other arguments."""
    return [code.why_stop(replace(reply, cut_off=cut_off), *rest) for cut_off, *rest in rows]
