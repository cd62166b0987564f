"""Runs a lesson's async code on the fake clock, and draws what ran when."""

import asyncio
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from html import escape
from typing import Any

from grader.stage.fake_time import now, run_in_fake_time

_LONG_AFTER = 100_000
_TINTS = {"done": "46,160,96", "failed": "226,84,60", "cancelled": "128,128,128"}
_CELL = "text-align:left;padding:3px 10px;"
_BAR_COLUMNS = 30
_spans: ContextVar[list["Span"]] = ContextVar("spans")


@dataclass(frozen=True, order=True)
class Span:
    start: float
    label: str
    end: float
    ending: str

    def __str__(self) -> str:
        return f"{self.start:g} to {self.end:g} s, {self.ending}"


@dataclass(repr=False)
class Timeline:
    """A bar for each span. The simulated code itself ended at `end`, with `outcome`."""

    spans: list[Span] = field(default_factory=list)
    end: float = 0
    outcome: str = ""

    @property
    def _length(self) -> float:
        return max([self.end, *(span.end for span in self.spans)]) or 1

    @property
    def _last_line(self) -> str:
        return f"At {self.end:g} s the caller {self.outcome}"

    def __repr__(self) -> str:
        lines = []
        for span in sorted(self.spans):
            start, end = (round(t / self._length * _BAR_COLUMNS) for t in (span.start, span.end))
            bar = " " * start + "#" * max(end - start, 1)
            lines.append(f"{span.label:<14}{bar:<{_BAR_COLUMNS + 2}}{span}")
        return "\n".join([*lines, self._last_line])

    def _repr_html_(self) -> str:
        rows = "".join(map(self._row, sorted(self.spans)))
        return (
            '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse;'
            f'table-layout:auto;width:100%;max-width:760px;margin:4px 0">{rows}'
            f'<tr style="background:none"><td colspan="3" style="{_CELL}border-top:1px solid '
            f'rgba(128,128,128,0.6)"><b>{escape(self._last_line)}</b></td></tr></table>'
        )

    def _row(self, span: Span) -> str:
        left, width = (t / self._length for t in (span.start, span.end - span.start))
        caller = self.end / self._length
        return (
            f'<tr style="background:none"><td style="{_CELL}width:8em">{escape(span.label)}</td>'
            f'<td style="{_CELL}"><div style="position:relative"><div style="position:absolute;'
            f'left:{caller:.1%};top:-3px;bottom:-3px;border-left:2px dotted"></div>'
            f'<div style="margin-left:{left:.1%};width:{width:.1%};'
            f"min-width:2px;height:1.1em;border-radius:3px;background:rgba({_TINTS[span.ending]},"
            f'0.7)"></div></div></td>'
            f'<td style="{_CELL}width:12em;white-space:nowrap">{span}</td></tr>'
        )


@contextmanager
def bar(label: str) -> Iterator[None]:
    """Inside `simulate`: draw this block as a bar on the timeline."""
    start, ending, spans = now(), "failed", _spans.get()
    try:
        yield
        ending = "done"
    except asyncio.CancelledError:
        ending = "cancelled"
        raise
    finally:
        spans.append(Span(start, label, now(), ending))


async def simulate(main: Coroutine[Any, Any, Any], cancel_at: float | None = None) -> Timeline:
    """Run `main` in fake time, and go on watching whatever it leaves running."""
    timeline = Timeline()

    async def caller() -> None:
        _spans.set(timeline.spans)
        task = asyncio.create_task(main)
        if cancel_at is not None:
            asyncio.get_running_loop().call_later(cancel_at, task.cancel)
        try:
            timeline.outcome = f"got {await task!r}"
        except (Exception, asyncio.CancelledError) as error:
            timeline.outcome = f"got the exception {error!r}"
        timeline.end = now()
        await asyncio.sleep(_LONG_AFTER)

    # A notebook's own event loop is running already, so the fake one needs another thread.
    await asyncio.to_thread(run_in_fake_time, caller())
    return timeline
