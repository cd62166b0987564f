"""What has been graded so far, so that a run can go on where the last one stopped.

It is an SQLite file in the output folder. That keeps it whole through a kill, and keeps a second
run out of the folder.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.classroom.plan import Known, Marked
from grader.classroom.results import Person, StudentResult
from grader.course.course import UsageError

_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS run (seed TEXT, key TEXT);
CREATE TABLE IF NOT EXISTS reports (
    student TEXT, exercise TEXT, digest TEXT, report TEXT, PRIMARY KEY (student, exercise)
);
CREATE TABLE IF NOT EXISTS students (student TEXT PRIMARY KEY, result TEXT);
DELETE FROM students;
"""


class Store:
    def __init__(self, path: Path) -> None:
        try:
            self._database = _connect(path)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UsageError(f"Another run is writing to {path.parents[1]}.") from None
            raise UsageError(f"{path} cannot be written: {error}.") from None
        except sqlite3.DatabaseError:  # damaged, and all that it held can be made again
            path.unlink()
            self._database = _connect(path)

    def close(self) -> None:
        self._database.close()

    @property
    def seed(self) -> int | None:
        row = self._database.execute("SELECT seed FROM run").fetchone()
        return int(row[0]) if row else None

    @property
    def has_reports(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM reports").fetchone())

    def begin(self, seed: int, key: str) -> None:
        """Forget the reports, unless they were made with this seed and under this `key`."""
        if self._database.execute("SELECT seed, key FROM run").fetchone() != (str(seed), key):
            with self._database as database:
                database.execute("DELETE FROM reports")
                database.execute("DELETE FROM run")
                database.execute("INSERT INTO run VALUES (?, ?)", (str(seed), key))

    def known(self, person: Person) -> Known:
        query = "SELECT digest, report FROM reports WHERE student = ?"
        rows = self._database.execute(query, [ascii(person.id)])
        return {digest: json.loads(report) for digest, report in rows}

    def add(self, marked: Marked) -> None:
        student = ascii(marked.result.person.id)
        rows = [(student, r["exercise"], key, json.dumps(r)) for key, r in marked.fresh.items()]
        result = json.dumps(marked.result.to_json())
        with self._database as database:
            database.executemany("REPLACE INTO reports VALUES (?, ?, ?, ?)", rows)
            database.execute("REPLACE INTO students VALUES (?, ?)", (student, result))

    def results(self, people: Iterable[Person]) -> Iterator[StudentResult]:
        for person in people:
            query = "SELECT result FROM students WHERE student = ?"
            (result,) = self._database.execute(query, [ascii(person.id)]).fetchone()
            yield StudentResult.from_json(json.loads(result))


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=0)
    try:
        database.executescript(_SCHEMA)
        if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("damaged")
    except sqlite3.Error:
        database.close()
        raise
    return database
