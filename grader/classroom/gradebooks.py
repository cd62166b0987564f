"""grades.csv for a spreadsheet, and canvas.csv for Canvas's gradebook import."""

import csv
from collections.abc import Iterable
from typing import IO

from grader.classroom.results import MARKED, ClassResults
from grader.report.text import no_formula, one_line

Row = list[str | int]


def write_grades(results: ClassResults, file: IO[str]) -> None:
    file.write("\ufeff")  # or Excel would not take the file for UTF-8
    header: Row = ["id", "name", "late", "score", "max_score"]
    for exercise in results.heading.exercises:
        header += [f"{exercise.id} {column}" for column in ("score", "status", "mistake")]
    _write(file, [header])
    for student in results.students():
        person = student.person
        row: Row = [person.id, person.name, "late" * person.late, student.score, student.max_score]
        for report in student.reports:
            score = report["score"] if report["status"] in MARKED else ""
            row += [score, report["status"], report["mistake"] or ""]
        _write(file, [row])


def write_canvas(results: ClassResults, file: IO[str]) -> None:
    """A blank cell would erase a grade, so a student has every cell or no row."""
    exercises = results.heading.exercises
    header: Row = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
    header += [exercise.id for exercise in exercises]
    _write(file, [header, ["Points Possible", "", "", "", "", *(t.max_score for t in exercises)]])
    for student in results.students():
        person = student.person
        # Any other number in the ID column would give the grade to a stranger.
        user_id = person.id if person.lms == "canvas" and person.id.isdecimal() else ""
        login = "" if person.lms else person.id
        if student.has_grade:
            scores = [report["score"] for report in student.reports]
            _write(file, [[person.name, user_id, "", login, "", *scores]])


def _write(file: IO[str], rows: Iterable[Row]) -> None:
    csv.writer(file).writerows([no_formula(one_line(str(cell))) for cell in row] for row in rows)
