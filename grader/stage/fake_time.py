"""An event loop whose clock jumps to the next timer, so that no score depends on real time."""

import asyncio
import selectors
from collections.abc import Callable, Coroutine
from typing import Any


class Deadlock(BaseException):
    """Every task is waiting, and nothing is left that could wake one."""


class FakeTimeLoop(asyncio.SelectorEventLoop):
    """Time stands still while anything can run, a thread from `to_thread` included."""

    def __init__(self) -> None:
        self._now = 0.0
        self._threads_at_work = 0
        super().__init__(_Selector(self._wait_instead))

    def time(self) -> float:
        return self._now

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        future: asyncio.Future[Any] = super().run_in_executor(executor, func, *args)
        self._threads_at_work += 1
        future.add_done_callback(self._thread_done)
        return future

    def _thread_done(self, _: object) -> None:
        self._threads_at_work -= 1

    def _wait_instead(self, timeout: float | None) -> float | None:
        """How long to really wait, when the loop has nothing to do for `timeout` seconds."""
        if self._threads_at_work:
            return None
        if timeout is None:
            raise Deadlock("every task is waiting for something that will never happen")
        self._now += timeout
        return 0


class _Selector(selectors.DefaultSelector):
    def __init__(self, wait_instead: Callable[[float | None], float | None]) -> None:
        super().__init__()
        self._wait_instead = wait_instead

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(0)
        return ready if ready or timeout == 0 else super().select(self._wait_instead(timeout))


def run_in_fake_time(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Run an async scenario. Tasks that it leaves behind never run again."""
    loop = FakeTimeLoop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()
