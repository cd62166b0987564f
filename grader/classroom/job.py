"""A grading process: one pytest session and one launcher, for student after student.

It ends when its input does. That is how it is told to stop, and also what happens when the
command is killed, so there is one way to tidy up.
"""

import _thread
import contextlib
import gc
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from grader.classroom.cores import keep_to
from grader.classroom.plan import Marked, Plan
from grader.classroom.results import GradedExercise, StudentResult
from grader.engine.processes import Launcher
from grader.engine.worker import GraderFault

if TYPE_CHECKING:
    from grader.grading.grader import Grader

_SECONDS_TO_TIDY = 8


def main(scratch: Path, own_scratch: Path) -> None:
    orders, replies = _take_standard_streams()
    tempfile.tempdir = str(own_scratch)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    abandoned = threading.Event()

    def leave() -> None:
        if abandoned.is_set():
            shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(orders))
        abandoned.set()
        _thread.interrupt_main()
        inbox.put(None)
        time.sleep(_SECONDS_TO_TIDY)
        leave()

    def reply(message: object) -> None:
        pickle.dump(message, replies)
        replies.flush()

    try:
        threading.Thread(target=listen, daemon=True).start()
        with Launcher() as launcher:
            from grader.grading.grader import with_grader

            if plan := inbox.get():
                with_grader(plan.course, launcher, lambda g: _serve(g, plan, inbox.get, reply))
    except BrokenPipeError:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        abandoned.set()
    except Exception as error:
        reply(str(error) if isinstance(error, GraderFault) else repr(error))
    finally:
        leave()


def _take_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the pipes to ourselves, so that nothing a check prints or reads gets into them."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1):
        os.dup2(nothing, stream)
    return streams


def _serve(
    grader: "Grader", plan: Plan, receive: Callable[[], Any], reply: Callable[[object], None]
) -> None:
    from grader.classroom.marking import Marker

    grader.private, grader.confine = plan.private, plan.confinement
    for exercise_id in [*plan.asked, *plan.private]:
        grader.checks(exercise_id)  # so that broken checks stop the run before it starts
    blanks = [grader.unreadable(exercise_id, plan.seed, "") for exercise_id in plan.asked]
    reply([GradedExercise.of(blank.to_json(), plan.course.checks) for blank in blanks])
    marker = Marker(grader, plan)
    while order := receive():
        staged, known = order
        try:
            marked = marker.mark(staged, known)
        except Exception as error:
            fault = f"The grader failed on this student's files: {error!r}"
            marked = Marked(StudentResult(staged.person, fault=fault))
        reply(marked)


if __name__ == "__main__":
    gc.set_threshold(50_000)
    if sys.argv[3]:
        keep_to(int(sys.argv[3]))
    main(*map(Path, sys.argv[1:3]))
