"""The fake clock gives exact times, whatever the machine and its threads are doing."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from grader.stage.fake_time import Deadlock, block, now, run_in_fake_time

HOUR = 3600


def nap(seconds):
    time.sleep(seconds)
    return now()


def in_fake_time(test):
    """Make an async test a plain one. It runs many times, to give a race its chance."""

    def run():
        for _ in range(20):
            run_in_fake_time(test())

    return run


@in_fake_time
async def test_the_clock_jumps_to_each_timer():
    async def wake_after(seconds):
        await asyncio.sleep(seconds)
        return now()

    times = [100 * HOUR, 1, HOUR]
    assert await asyncio.gather(*map(wake_after, times)) == times


@in_fake_time
async def test_the_clock_stands_still_while_a_thread_works():
    async with asyncio.timeout(0.000001):
        await asyncio.to_thread(sum, range(50_000))
    assert now() == 0


@in_fake_time
async def test_threads_sleep_side_by_side_on_the_fake_clock():
    times = [HOUR * n for n in range(12, 0, -1)]
    assert await asyncio.gather(*(asyncio.to_thread(nap, t) for t in times)) == times


@in_fake_time
async def test_a_timeout_leaves_a_sleeping_thread_behind():
    woke = []
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(asyncio.to_thread(lambda: woke.append(nap(HOUR))), 5)
    assert (now(), woke) == (5, [])
    await asyncio.sleep(2 * HOUR)
    assert woke == [HOUR]


@in_fake_time
async def test_jobs_queue_for_a_small_executor():
    loop = asyncio.get_running_loop()
    with ThreadPoolExecutor(2) as pool:
        jobs = [loop.run_in_executor(pool, nap, HOUR) for _ in range(5)]
        assert await asyncio.gather(*jobs) == [HOUR, HOUR, 2 * HOUR, 2 * HOUR, 3 * HOUR]


@in_fake_time
async def test_waiting_for_an_executor_takes_as_long_as_its_threads_sleep():
    with ThreadPoolExecutor() as pool:
        asyncio.get_running_loop().run_in_executor(pool, nap, HOUR)
        await asyncio.sleep(1)
    assert now() == HOUR


@in_fake_time
async def test_blocking_in_a_task_holds_up_the_others():
    async def other():
        await asyncio.sleep(1)
        return now()

    task = asyncio.create_task(other())
    await asyncio.sleep(0)
    block(HOUR)
    assert await task == HOUR


@in_fake_time
async def test_an_exception_comes_out_of_a_thread():
    with pytest.raises(ZeroDivisionError):
        await asyncio.to_thread(lambda: nap(1) / 0)
    assert now() == 1


def test_waiting_for_nothing_is_a_deadlock():
    async def scenario():
        await asyncio.to_thread(nap, 1)
        await asyncio.Event().wait()

    with pytest.raises(Deadlock):
        run_in_fake_time(scenario())


def test_the_end_frees_sleeping_threads_and_restores_sleep():
    freed, sleep = threading.Event(), time.sleep

    async def scenario():
        asyncio.get_running_loop().run_in_executor(None, lambda: (nap(HOUR), freed.set()))
        await asyncio.sleep(1)
        assert not freed.is_set()

    run_in_fake_time(scenario())
    assert freed.wait(60)
    assert time.sleep is sleep


def test_the_fake_clock_is_not_read_on_a_real_loop():
    async def scenario():
        now()

    with pytest.raises(RuntimeError, match="simulated clock"):
        asyncio.run(scenario())
