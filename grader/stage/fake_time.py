"""An event loop whose clock jumps to the next timer, so that no score depends on real time.

The clock stands still while anything can run. That includes a thread from `to_thread` or
`run_in_executor`, unless it is asleep: there, `time.sleep` waits for this clock.
"""

import asyncio
import contextlib
import math
import selectors
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import Any

_THREADS = 32  # asyncio's own number depends on the machine
_here = threading.local()  # in a pool's thread: the `loop` and the `pool` that it works for


class Deadlock(BaseException):
    """Every task is waiting, and nothing is left that could wake one."""


class _Pool:
    """What a loop knows of one executor: the jobs that it was given, and which are asleep."""

    def __init__(self, executor: Executor) -> None:
        self.jobs: list[tuple[Future[Any], asyncio.Future[Any]]] = []
        self._size = getattr(executor, "_max_workers", math.inf)
        self._alarms: dict[threading.Event, float] = {}
        self._awake_for_good = False
        self._lock = threading.Lock()

    def at_work(self) -> bool:
        """A job in the queue is not at work while every thread is asleep."""
        self.jobs = [pair for pair in self.jobs if not all(future.done() for future in pair)]
        return min(len(self.jobs), self._size) > len(self._alarms)

    def alarm_times(self) -> list[float]:
        with self._lock:
            return list(self._alarms.values())

    def set_alarm(self, when: float) -> threading.Event:
        alarm = threading.Event()
        with self._lock:
            if self._awake_for_good:
                alarm.set()
            else:
                self._alarms[alarm] = when
        return alarm

    def wake(self, now: float) -> None:
        with self._lock:
            self._awake_for_good |= now == math.inf
            for alarm in [alarm for alarm, when in self._alarms.items() if when <= now]:
                del self._alarms[alarm]
                alarm.set()


class FakeTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._now = 0.0
        self._pools: dict[Executor, _Pool] = {}
        super().__init__(_Selector(self._threads_at_work, self._jump))
        self.set_default_executor(ThreadPoolExecutor(_THREADS))

    def time(self) -> float:
        return self._now

    def set_default_executor(self, executor: Any) -> None:
        super().set_default_executor(executor)
        self._usual_executor: Executor = executor

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        executor = executor or self._usual_executor
        if executor not in self._pools:
            self._pools[executor] = _Pool(executor)
            executor.shutdown = partial(self._shut_down, executor)
        pool = self._pools[executor]
        job = executor.submit(self._work, pool, partial(func, *args))
        future = asyncio.wrap_future(job, loop=self)
        pool.jobs.append((job, future))
        job.add_done_callback(lambda _: self._nudge())
        return future

    def run_forever(self) -> None:
        other_sleep = time.sleep
        vars(time)["sleep"] = lambda seconds: (block if in_thread() else other_sleep)(seconds)
        try:
            super().run_forever()
        finally:
            vars(time)["sleep"] = other_sleep

    def close(self) -> None:
        for pool in self._pools.values():
            pool.wake(math.inf)
        self.set_exception_handler(lambda *_: None)  # what is left behind goes quietly
        super().close()

    def _work(self, pool: _Pool, job: Callable[[], Any]) -> Any:
        _here.loop, _here.pool = self, pool
        try:
            return job()
        finally:
            del _here.loop, _here.pool

    def _shut_down(self, executor: Executor, wait: bool = True, **options: bool) -> None:
        """Waiting for an executor's threads holds up the loop for as long as they sleep."""
        if wait:
            pool = self._pools[executor]
            self._now = max([self._now, *pool.alarm_times()])
            pool.wake(math.inf)
        type(executor).shutdown(executor, wait, **options)

    def _nudge(self) -> None:
        """From a thread: have the loop look again at who is at work."""
        with contextlib.suppress(RuntimeError):  # it has closed
            self.call_soon_threadsafe(lambda: None)

    def _pools_in_use(self) -> list[_Pool]:
        return [pool for pool in self._pools.values() if pool.jobs]

    def _threads_at_work(self) -> bool:
        return any(pool.at_work() for pool in self._pools_in_use())

    def _jump(self, next_timer_in: float | None) -> None:
        pools = self._pools_in_use()
        times = [when for pool in pools for when in pool.alarm_times()]
        if next_timer_in is not None:
            times.append(self._now + next_timer_in)
        if not times:
            raise Deadlock("every task is waiting for something that will never happen")
        self._now = max(self._now, min(times))
        for pool in pools:
            pool.wake(self._now)


class _Selector(selectors.DefaultSelector):
    def __init__(self, at_work: Callable[[], bool], jump: Callable[[float | None], None]) -> None:
        super().__init__()
        self._at_work, self._jump = at_work, jump

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            return super().select(0)
        at_work = self._at_work()  # asked first, so that a thread's last word is seen below
        if ready := super().select(0):
            return ready
        if at_work:
            return super().select(None)
        self._jump(timeout)
        return []


def in_thread() -> bool:
    """Whether this code runs in a thread that a `FakeTimeLoop` started."""
    return hasattr(_here, "loop")


def now() -> float:
    """The fake time, in a task or in one of the loop's threads."""
    return _loop().time()


def block(seconds: float) -> None:
    """`time.sleep` in fake time. In a task it holds up the whole loop, as the real one does."""
    loop = _loop()
    if in_thread():
        alarm = _here.pool.set_alarm(loop.time() + seconds)
        loop._nudge()
        alarm.wait()
    else:
        loop._now += seconds


def _loop() -> FakeTimeLoop:
    loop = _here.loop if in_thread() else asyncio.get_running_loop()
    if not isinstance(loop, FakeTimeLoop):
        raise RuntimeError("This needs the simulated clock, and is running on the real one.")
    return loop


def run_in_fake_time(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Run an async scenario. Tasks that it leaves behind never run again."""
    loop = FakeTimeLoop()
    try:
        return loop.run_until_complete(coroutine)
    finally:
        loop.close()
