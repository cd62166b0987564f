"""Grades a workspace's exercises, on several cores where that pays."""

import contextlib
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection

from grader.classroom.cores import cores, keep_to
from grader.cli import one_exercise
from grader.cli.common import graded
from grader.course.course import Course
from grader.engine.confinement import can_fork
from grader.report.data import Report

_WORTH_A_PROCESS = 4
"""Fewer exercises than this are graded before another process has warmed up."""


def grade(course: Course, ids: Sequence[str]) -> list[Report]:
    """A report for each of `ids`, in their order."""
    free = cores()
    jobs = min(len(free), len(ids) // _WORTH_A_PROCESS) if can_fork() else 1
    reports: dict[str, Report] = {}
    if jobs > 1:
        with contextlib.ExitStack() as helpers:
            replies = [
                helpers.enter_context(_helper(course, ids[at::jobs], free[at::jobs]))
                for at in range(jobs)
            ]
            for reply in replies:
                with contextlib.suppress(EOFError):
                    reports |= reply.recv()
    # What a helper failed at is done here, where an error can be told.
    if left := [id for id in ids if id not in reports]:
        reports |= _in_turn(course, left)
    return [reports[id] for id in ids]


def _in_turn(course: Course, ids: Sequence[str]) -> dict[str, Report]:
    return graded(course, lambda grader: {id: one_exercise.grade(grader, id) for id in ids})


@contextlib.contextmanager
def _helper(course: Course, ids: Sequence[str], own_cores: list[int]) -> Iterator[Connection]:
    """A process that grades `ids`, and sends their reports or nothing."""
    ours, theirs = multiprocessing.Pipe(duplex=False)

    def work() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command passes it on, once
        ours.close()
        keep_to(*own_cores)
        with contextlib.suppress(Exception, KeyboardInterrupt):
            theirs.send(_in_turn(course, ids))

    process = multiprocessing.get_context("fork").Process(target=work)
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        except BaseException:
            process.terminate()
            raise
        finally:
            process.join()
