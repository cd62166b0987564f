"""Judges one call of `write_report`."""

import re
from typing import Any

from grader.checks import expect
from grader.checks.ex16_research import mistakes as m
from grader.checks.ex16_research.judge import ToolRecord, expect_same
from grader.checks.ex16_research.scenarios import Setting

_CITATION = re.compile(r"\[(https?://[^\s\]]+)\]")
_NUMBER = re.compile(r"\[\d+\]")


def judge_report(title: str, body: str, setting: Setting, record: ToolRecord) -> None:
    cited = list(dict.fromkeys(_CITATION.findall(body)))
    if own_number := _NUMBER.search(body):
        record.expect_refusal(f"the body has {own_number[0]} in it", m.BAD_CITATION)
    elif not cited:
        record.expect_refusal("the body cites nothing", m.BAD_CITATION)
    elif unread := [url for url in cited if url not in setting.pages]:
        record.expect_refusal(f"{unread[0]} is not in `job.pages`", m.BAD_CITATION, *unread)
    else:
        report, wanted = record.result(dict), _report(title, body, cited, setting)
        happened = f"`write_report` returned a dict with the keys {list(report)}."
        expect(report.keys() == wanted.keys(), m.WRONG_SHAPE, happened)
        well_numbered = _NUMBER.findall(str(report["body"])) == _NUMBER.findall(wanted["body"])
        for key, mistake in [
            ("title", m.WRONG_SHAPE),
            ("body", m.BODY_ALTERED if well_numbered else m.WRONG_NUMBERS),
            ("references", m.WRONG_NUMBERS),
            ("word_count", m.WRONG_COUNT),
        ]:
            expect_same(report[key], wanted[key], mistake, f"The report's {key!r}")
    for touched, what in [
        (record.pages != setting.pages, "changed `job.pages`"),
        (sorted(record.found) != sorted(setting.found), "changed `job.found`"),
        (record.fields_set, f"set the job's {record.fields_set}"),
        (record.requests or record.sent, "used the web or the summarizer"),
    ]:
        expect(not touched, m.JOB_CHANGED, f"`write_report` {what}.")


def _report(title: str, body: str, cited: list[str], setting: Setting) -> dict[str, Any]:
    return {
        "title": title,
        "body": _CITATION.sub(lambda citation: f"[{cited.index(citation[1]) + 1}]", body),
        "references": [
            {"number": number, "title": setting.pages[url]["title"], "url": url}
            for number, url in enumerate(cited, 1)
        ],
        "word_count": sum(any(map(str.isalnum, word)) for word in _CITATION.sub("", body).split()),
    }
