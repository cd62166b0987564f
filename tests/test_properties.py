"""Whatever comes in, a report or a clear refusal comes out."""

import ast
import json
import warnings

from hypothesis import given, settings
from hypothesis import strategies as st

from grader.engine.observations import observe, strings_in
from grader.report.html import report_html
from grader.report.terminal import report_text
from grader.stage.plain import plain
from grader.submission.cells import Unreadable
from grader.submission.read import read_cells
from grader.worker.magics import parse_cell
from tests.answers.loops import LOOP
from tests.support import notebook_json, submission, using_grader

quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def json_with(keys, words=()):
    text = st.text(max_size=8) | st.sampled_from([*keys, *words])
    return st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | text,
        lambda inner: (
            st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(keys), inner, max_size=5)
        ),
        max_leaves=15,
    )


WHOLE = json.dumps(notebook_json(("markdown", "Привет"), LOOP), ensure_ascii=False).encode()
NOTEBOOKISH = json_with(["cells", "worksheets", "source", "input", "cell_type"], ["code"])
CUTS = st.integers(0, len(WHOLE))
FILES = (
    st.binary(max_size=60)
    | NOTEBOOKISH.map(lambda value: json.dumps(value).encode())
    | st.builds(lambda a, junk, b: WHOLE[:a] + junk + WHOLE[b:], CUTS, st.binary(max_size=3), CUTS)
)


@quick
@given(content=FILES, suffix=st.sampled_from([".ipynb", ".py"]))
def test_the_reader_gives_cells_or_a_cause(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    path.write_bytes(content)
    try:
        cells = read_cells(path)
    except Unreadable as cause:
        assert str(cause).startswith("The ")
    else:
        assert all(isinstance(cell.source, str) for cell in cells)


MAGICS = ["%matplotlib inline", "!echo it's (", "files = !ls", "len?", '!echo """', "%ls .."]
PYTHON = ["x = 1", 's = """\n%cd ..\n!ls\n"""', "y = (5\n%x)", "z = [1\n!= 2]", "w = 5 \\\n%x"]


@quick
@given(st.lists(st.sampled_from(MAGICS + PYTHON), max_size=8))
def test_the_cleaner_takes_out_the_magics_and_only_those(parts):
    tree, skipped = parse_cell("\n".join(parts), "cell")
    python = "\n".join("pass" if part in MAGICS else part for part in parts)
    assert ast.dump(tree) == ast.dump(ast.parse(python))
    assert len(skipped) == sum(part in MAGICS for part in parts)


@quick
@given(st.lists(st.sampled_from([*"%!?\\\n\"'(): =#x\0", "time ", ">>> ", "if x:"]), max_size=25))
def test_the_cleaner_ends_and_keeps_line_numbers(pieces):
    source = "".join(pieces)
    with warnings.catch_warnings(action="ignore"):
        try:
            tree, _ = parse_cell(source, "cell")
        except (SyntaxError, ValueError) as error:
            assert str(error)
        else:
            assert all(node.lineno <= source.count("\n") + 1 for node in tree.body)


@quick
@given(json_with(["role", "content", "fields", "lineage"]))
def test_plain_data_reaches_the_checks_unchanged(value):
    arrived = observe(json.dumps(plain(value)))
    assert arrived == value
    assert list(strings_in(arrived)) == list(strings_in(value))


REPLY_KEYS = ["value", "error", "unusable", "fault", "stuck", "frames", "printed", "lineage"]
REPLY_KEYS += ["message", "events", "result", "\0type", "fields", "failures", "problems", "others"]
REPLY_KEYS += ["stubs", "remarks", "cell", "at"]
FORGER = """
import gc, json
worker = next(found for found in gc.get_objects() if type(found).__name__ == "Worker")
def forge(*args):
    worker._send(json.loads({reply!r}))
    __import__("os")._exit(0)
run_agent = forge
{then}
"""


def test_no_reply_from_a_worker_is_a_pass_or_a_fault():
    replies = st.dictionaries(st.sampled_from(REPLY_KEYS), json_with(REPLY_KEYS), max_size=6)

    def work(grader):
        @settings(quick, max_examples=60)
        @given(reply=replies, then=st.sampled_from(["", "forge()"]))
        def holds(reply, then):
            source = FORGER.format(reply=json.dumps(reply), then=then)
            report = grader.grade("exercise-2", submission(source), 1)
            assert (report.status, report.score) in [("failed", 0), ("not-started", 0)]
            assert "exercise-2" in report_text(report)
            assert "exercise-2" in report_html(report)

        holds()

    using_grader(work)
