import asyncio

from grader.stage.fake_time import block
from grader.stage.timeline import Span, bar, simulate


async def wait(label, seconds, error=None):
    with bar(label):
        await asyncio.sleep(seconds)
        if error:
            raise error


def test_what_is_left_running_is_drawn_to_its_end():
    def blocking():
        with bar("thread"):
            block(7)

    async def main():
        await asyncio.gather(wait("bad", 2, KeyError("x")), asyncio.to_thread(blocking))

    timeline = asyncio.run(simulate(main()))
    assert sorted(timeline.spans) == [Span(0, "bad", 2, "failed"), Span(0, "thread", 7, "done")]
    assert repr(timeline).endswith("At 2 s the caller got the exception KeyError('x')")


def test_a_cancellation_is_drawn_and_labels_stay_text():
    timeline = asyncio.run(simulate(wait("<b>", 60), cancel_at=5))
    assert timeline.spans == [Span(0, "<b>", 5, "cancelled")]
    assert "&lt;b&gt;</td>" in timeline._repr_html_()
