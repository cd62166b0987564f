"""Shows a research report. Its words come from strangers' pages, so all of them stay text."""

import json
import re
from dataclasses import dataclass
from html import escape
from typing import Any

from grader.kit.pictures import count

_LINKABLE = re.compile(r"https?://[!-~]+")


@dataclass(frozen=True, repr=False)
class ShownReport:
    """Shows itself as HTML in a notebook, and as text anywhere else."""

    title: str
    paragraphs: list[str]
    references: list[tuple[int, str, str]]
    word_count: int

    def __repr__(self) -> str:
        listed = [f"[{number}] {title}, {url}" for number, title, url in self.references]
        return "\n\n".join([self.title, *self.paragraphs, "\n".join(listed), self._size])

    def _repr_html_(self) -> str:
        paragraphs = "".join(
            "<p>" + re.sub(r"\[\d+\]", r"<sup>\g<0></sup>", escape(paragraph)) + "</p>"
            for paragraph in self.paragraphs
        )
        references = "".join(
            f'<li value="{number}">{escape(title)}<br>{_link(url)}</li>'
            for number, title, url in self.references
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:680px;padding:4px 24px;'
            'border:1px solid rgba(128,128,128,0.5);border-radius:6px;overflow-wrap:anywhere">'
            f'<p style="font-size:1.4em;margin-top:16px"><b>{escape(self.title)}</b></p>'
            f"{paragraphs}<p><b>References</b></p><ol>{references}</ol>"
            f'<p style="opacity:0.75;margin-bottom:16px">{self._size}</p></div>'
        )

    @property
    def _size(self) -> str:
        return f"{count(self.word_count, 'word')}, {count(len(self.references), 'source')}"


def show_report(report: str | dict[str, Any] | None) -> ShownReport:
    """Takes what `write_report` returns, or a finished run's answer, which is that as JSON."""
    try:
        data: Any = json.loads(report) if isinstance(report, str) else report
        return ShownReport(
            _one_line(data["title"]),
            [_one_line(part) for part in re.split(r"\n\s*\n", data["body"].strip())],
            [
                (int(source["number"]), _one_line(source["title"]), _one_line(source["url"]))
                for source in data["references"]
            ],
            int(data["word_count"]),
        )
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(
            'A report has a "title", a "body", "references" and a "word_count", and this is '
            f'{report!r:.100}. Only a run whose reason is "finished" has one.'
        ) from error


def _one_line(text: str) -> str:
    """Without the control characters that could steer a terminal, or reverse the text."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _link(url: str) -> str:
    if not _LINKABLE.fullmatch(url):
        return escape(url)
    return f'<a href="{escape(url)}" target="_blank" rel="noopener noreferrer">{escape(url)}</a>'
