"""Grades a workspace's exercises, on several cores where that pays."""

import contextlib
import multiprocessing
import os
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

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
        shares = [(ids[at::jobs], free[at::jobs]) for at in range(jobs)]
        fork = multiprocessing.get_context("fork")
        with contextlib.suppress(Exception), ProcessPoolExecutor(jobs, fork) as pool:
            try:
                for share in pool.map(partial(_in_helper, course), shares):
                    reports |= share
            except KeyboardInterrupt:  # the pool would wait for its helpers to finish
                for helper in multiprocessing.active_children():
                    assert helper.pid
                    os.kill(helper.pid, signal.SIGUSR1)
                raise
    # What a helper failed at is done here, where an error can be told.
    if left := [id for id in ids if id not in reports]:
        reports |= _in_turn(course, left)
    return [reports[id] for id in ids]


def _in_turn(course: Course, ids: Sequence[str]) -> dict[str, Report]:
    return graded(course, lambda grader: {id: one_exercise.grade(grader, id) for id in ids})


def _in_helper(course: Course, share: tuple[Sequence[str], list[int]]) -> dict[str, Report]:
    ids, own_cores = share
    keep_to(*own_cores)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command passes it on, once
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # with which a broken pool ends its helpers
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        return _in_turn(course, ids)
    finally:
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.alarm(300)  # an idle helper would otherwise outlive a command that is killed
