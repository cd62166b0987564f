"""Grades one student's files. This runs in a grading process."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.plan import Known, Marked, Plan
from grader.classroom.results import Json, StudentResult, Unplaced
from grader.classroom.staging import Staged, StagedFile, module_name
from grader.grading.finder import Choice, Finder
from grader.grading.grader import Grader
from grader.kit.pictures import count
from grader.submission.cells import Submission, Unreadable
from grader.submission.read import read_submission

_MOST_UNPLACED = 20
_MOST_STUBS = 100


@dataclass
class Marker:
    grader: Grader
    plan: Plan
    _stubs: dict[str, Json] = field(default_factory=dict)
    """Cloned repositories hold the same untouched stubs, which need be run only once."""

    def mark(self, staged: Staged, known: Known) -> Marked:
        files = {file.path: file for file in staged.files}
        finder = Finder(self.plan.course, {path: file.name for path, file in files.items()})
        marked = Marked(StudentResult(staged.person))
        accounted: set[Path] = set()
        for exercise_id in self.plan.asked or self.plan.course.checks:
            choice = finder.choose(exercise_id, files)
            if choice is None and len(self.plan.asked) == 1:
                choice = finder.closest(exercise_id, files)
            if choice:
                accounted |= self._mark_choice(exercise_id, choice, files, finder, known, marked)
        unplaced = [
            found
            for path, file in files.items()
            if path not in accounted and (found := self._leftover(file, finder, marked.result))
        ] + staged.unplaced
        if len(unplaced) > _MOST_UNPLACED:
            more = count(len(unplaced) - _MOST_UNPLACED, "more file")
            unplaced[_MOST_UNPLACED:] = [Unplaced(more, "They are not listed.")]
        marked.result.unplaced.extend(unplaced)
        return marked

    def _mark_choice(
        self,
        exercise_id: str,
        choice: Choice,
        files: dict[Path, StagedFile],
        finder: Finder,
        known: Known,
        marked: Marked,
    ) -> set[Path]:
        """Add the report to `marked`, and return the files that it accounts for."""
        file, remarks = files[choice.path], list(choice.notes)
        accounted = {choice.path, *choice.rivals}
        try:
            submission = self._read(file)
        except Unreadable as cause:
            report = self.grader.unreadable(exercise_id, self.plan.seed, str(cause)).to_json()
        else:
            report = self._report(exercise_id, file, submission, known, marked)
            accounted |= {
                path
                for path in files
                if path.parent == file.path.parent and module_name(path) in submission.modules
            }
        idle = report["status"] in ("not-started", "unreadable")
        if idle and (copy := finder.work_elsewhere(exercise_id, choice.path, files)):
            remarks.append(f"There is work in {files[copy].name}, which was not graded.")
            accounted.add(copy)
        origin = {"file": file.name, "sha256": file.sha256, "choice": remarks}
        marked.result.reports.append({**report, **origin, "notes": remarks + report["notes"]})
        return accounted

    def _report(
        self, exercise_id: str, file: StagedFile, submission: Submission, known: Known, to: Marked
    ) -> Json:
        parts = exercise_id, file.path.name, file.sha256, sorted(submission.modules.items())
        digest = hashlib.sha256(ascii(parts).encode()).hexdigest()
        if digest in known:
            to.reused += 1
            return known[digest]
        report = self._stubs.get(digest)
        report = report or self.grader.grade(exercise_id, submission, self.plan.seed).to_json()
        if report["status"] == "not-started" and len(self._stubs) < _MOST_STUBS:
            self._stubs[digest] = report
        if report["status"] != "grader-error":
            to.fresh[digest] = report
        return report

    def _read(self, file: StagedFile) -> Submission:
        if file.problem:
            raise Unreadable(file.problem)
        return read_submission(file.path, self.plan.course.limits.notebook_mb)

    def _leftover(self, file: StagedFile, finder: Finder, result: StudentResult) -> Unplaced | None:
        """Why a file was not graded. None for one that a student would not expect to be."""
        exercise_id = finder.exercise_of(file.path)
        if exercise_id is None:
            try:
                self._read(file)
            except Unreadable as cause:
                is_helper = file.path.suffix == ".py" and bool(result.reports)
                return Unplaced(file.name, str(cause), not is_helper, file.sha256)
            return Unplaced(file.name, "Neither its name nor its code tells what it answers.")
        for report in result.reports:
            if report["exercise"] == exercise_id:
                reason = f"It looks like {exercise_id}, for which {report['file']} was graded."
                return Unplaced(file.name, reason)
        if len(result.reports) == len(self.plan.asked):
            return None
        return Unplaced(file.name, f"It looks like {exercise_id}, which is not being graded.")
