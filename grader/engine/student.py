"""A student's code, as a check sees it: something to run scenarios on."""

import base64
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import cloudpickle

from grader.course.limits import Limits
from grader.engine import general_mistakes as general
from grader.engine.exercise import Exercise, Failed, Mistake
from grader.engine.loading import Loaded
from grader.engine.observations import Raised, observe
from grader.engine.processes import Launcher
from grader.engine.worker import Allowance, GraderFault, Lost, Worker
from grader.submission.answers import may_define
from grader.submission.cells import Submission

# Once code has run out of time it gets less, so that one endless loop is not paid for in full by
# every cell and check that calls it.
_CELL_SHARES = (1, 0.15, 0.05)
_LATER_CHECK_SHARE = 0.2
_MOST_STOPS = 4
_MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError)

ScenarioCall = tuple[Callable[..., Any], Sequence[Any], dict[str, Any]]
"""A scenario, with its args and keywords."""


class Student:
    """Keeps a worker loaded with one submission, and replaces it when it is lost."""

    def __init__(
        self,
        exercise: Exercise,
        submission: Submission,
        launcher: Launcher,
        limits: Limits,
        confine: Any = None,
    ) -> None:
        self.exercise = exercise
        self.notes: list[str] = []
        self.memory: dict[str, Any] = {}
        """For an instructor's checks to share things. A module-scoped fixture does that too."""
        self.printed = ""
        self.scenarios_run = 0
        self.loaded: Loaded | None = None
        self._submission = submission
        self._cells = [cell for cell in submission.cells if cell.kind == "code"]
        code = [*(cell.source for cell in self._cells), *submission.modules.values()]
        if not any(may_define(source, exercise.forms) for source in code):
            self._cells = []  # some other notebook, which there is no cause to run
        self._start_worker = partial(Worker, launcher, limits, exercise.imports, confine)
        self._limits = limits
        self._deadline = float("inf")
        self._worker: Worker | None = None
        self._fatal_cells: dict[int, Failed] = {}
        self._stop_at: dict[int, int] = {}
        self._slow_cells = 0
        self._stops: list[Mistake | None] = []
        """Why the student's functions had to be stopped, each time."""

    def run(self, scenario: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call `scenario(code, *args, **kwargs)` in the worker, and return its value as data.

        `code` has the student's definitions as attributes. An async scenario runs in fake time.
        An exception that escapes the scenario fails the check.
        """
        return next(self.run_each([(scenario, args, kwargs)]))

    def run_each(self, calls: Sequence[ScenarioCall]) -> Iterator[Any]:
        """As `run`, for several in one batch. Each has the time limits to itself."""
        try:
            pickled = [base64.b64encode(cloudpickle.dumps(call)).decode() for call in calls]
        except Exception as error:
            raise GraderFault(f"A scenario cannot be sent to the worker: {error}") from error
        for reply in list(self._replies_to(pickled)):  # all first, since a judge may run more
            yield self._value_in(reply)

    def _value_in(self, reply: dict[str, Any] | Lost) -> Any:
        if isinstance(reply, Lost):
            raise self._stopped(reply)
        self.scenarios_run += 1
        self.printed = str(reply.get("printed", ""))
        if "fault" in reply:
            raise Failed(None, str(reply["fault"]))
        try:
            if "unusable" in reply:
                raise self._obstacle(reply["unusable"])
            if "error" in reply:
                raise general.crashed(Raised(reply["error"]), self._limits)
            return observe(reply["value"])
        except _MALFORMED:
            raise general.lost(Lost("garbled"), self._limits, 0) from None

    @property
    def unusable(self) -> set[str]:
        """The names that are missing, unwritten or of the wrong form."""
        return set(self.loaded.obstacles if self.loaded else ())

    def restart(self) -> None:
        """End the worker. The next scenario runs in a new process, after the cells."""
        worker, self._worker = self._worker, None
        if worker:
            worker.end()

    def note(self, text: str) -> None:
        """Add a remark to the report. It costs no point."""
        if text not in self.notes:
            self.notes.append(text)

    def begin_check(self) -> None:
        self.printed = ""
        self.scenarios_run = 0

    def _obstacle(self, name: str) -> Failed:
        assert self.loaded
        missing = Failed(general.NOT_WRITTEN, f"`{name}` is not defined.")
        return self.loaded.obstacles.get(name, missing).with_traceback(None)

    def _replies_to(self, scenarios: list[str]) -> Iterator[dict[str, Any] | Lost]:
        """The worker goes on until a scenario has no value to give, or until it is lost."""
        if len(self._stops) >= _MOST_STOPS:
            reason = "Not run, because the checks before it had to be stopped."
            raise Failed(self._stops[-1], reason)
        worker = self._ready_worker()
        seconds, cpu_seconds = self._time_allowed()
        worker.send({"do": "run", "scenarios": scenarios, "seconds": self._limits.check_seconds})
        for _ in scenarios:
            allowance = Allowance(min(time.monotonic() + seconds, self._deadline), cpu_seconds)
            try:
                reply = worker.receive(allowance)
            except Lost as loss:
                self.restart()
                yield loss
                return
            yield reply
            if "value" not in reply:
                return

    def _time_allowed(self) -> tuple[float, float]:
        """For one scenario: seconds on the clock, and of processor time."""
        share = _LATER_CHECK_SHARE if general.ENDLESS in self._stops else 1
        return self._limits.check_seconds * share, self._limits.check_cpu_seconds * share

    def _stopped(self, loss: Lost) -> Failed:
        self.printed = loss.printed
        self._require_time_left()
        seconds, cpu_seconds = self._time_allowed()
        if loss.cause == "sleep":
            seconds = self._limits.check_seconds
        failure = general.lost(loss, self._limits, seconds, cpu_seconds)
        if loss.cause in ("cpu", "clock", "memory"):
            self._stops.append(failure.mistake)
        return failure

    def _require_time_left(self) -> None:
        if time.monotonic() >= self._deadline:
            limit = self._limits.submission_seconds
            raise Failed(general.ENDLESS, f"The limit of {limit:g} s for a submission was reached.")

    def _ready_worker(self) -> Worker:
        self._require_time_left()
        while self._worker is None:
            self._worker = self._start_worker()
            self._deadline = min(self._deadline, time.monotonic() + self._limits.submission_seconds)
            self._load(self._worker)
            self._require_time_left()
        return self._worker

    def _load(self, worker: Worker) -> None:
        """Run the cells. One that ends the worker is cut short at that statement next time."""
        full = self._limits.cell_seconds
        short = full * _CELL_SHARES[min(self._slow_cells, len(_CELL_SHARES) - 1)]
        cell_began, seconds = time.monotonic(), full
        allowance = Allowance(cell_began + full)
        place: tuple[int, int] | None = None

        def on_progress(at: Any) -> None:
            nonlocal cell_began, seconds, place
            index, statement, defines = at
            place = range(len(self._cells)).index(index), int(statement)
            now = time.monotonic()
            cell_began = now if statement == 0 else cell_began
            seconds = full if defines else short
            allowance.deadline = min(cell_began + full, now + seconds, self._deadline)

        worker.send(self._load_request())
        try:
            reply = worker.receive(allowance, on_progress)
            self.loaded = Loaded(
                self.exercise, self._submission, self._cells, reply, self._fatal_cells
            )
        except (Lost, *_MALFORMED) as error:
            self.restart()
            loss = error if isinstance(error, Lost) else Lost("garbled")
            failure = general.lost(loss, self._limits, full if loss.cause == "sleep" else seconds)
            if place is None or self._stop_at.get(place[0], place[1] + 1) <= place[1]:
                raise failure from None
            self._fatal_cells[place[0]], self._stop_at[place[0]] = failure, place[1]
            if loss.cause == "clock":
                self._slow_cells += 1
                if any(frame.function in self.exercise.forms for frame in loss.frames):
                    self._stops = self._stops or [general.ENDLESS]

    def _load_request(self) -> dict[str, Any]:
        return {
            "do": "load",
            "exercise": self.exercise.id,
            "seconds": self._limits.cell_seconds,
            "wanted": self.exercise.forms,
            "cells": [
                {"label": cell.label, "source": cell.source, "stop_at": self._stop_at.get(index)}
                for index, cell in enumerate(self._cells)
            ],
            "modules": self._submission.modules,
            "objects": self._submission.objects,
        }
