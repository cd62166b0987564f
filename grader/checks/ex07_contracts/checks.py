"""Checks for exercise 7: tool contracts."""

import json
from typing import Any

import pytest

from grader.checking.findings import crash_about
from grader.checking.loop.mistakes import UNKNOWN_TOOL_CRASHES
from grader.checking.wrapped_tools import INPUT_NOT_VALIDATED
from grader.checks import Exercise, Mistake, Scene, Snapshot, Student, expect
from grader.checks.ex07_contracts import mistakes
from grader.checks.ex07_contracts.entries import Ask, name_in, use, uses
from grader.checks.ex07_contracts.refunds import Counter
from grader.checks.ex07_contracts.registering import keeps, keeps_contract, refuses
from grader.checks.ex07_contracts.scenarios import describe
from grader.checks.ex07_contracts.specs import expect_spec
from grader.kit.errors import ToolError

EXERCISE = Exercise(
    title="Tool contracts",
    defines=[
        "def tool_spec(function)",
        "class Registry",
        "def make_refund_tool(pay, token, account, owed)",
    ],
    hints=[
        "The input schema and the input's validation both come from one pydantic model. What do "
        "you need from a function to build it? And of an entry's three steps, whose fault is a "
        "failure in each?",
        "Read the parameters with `inspect.signature`, and their types with `get_type_hints(..., "
        'include_extras=True)`. Give them to `create_model`, with `extra="forbid"`. Use a '
        "`TypeAdapter` for the return type. Make each step of an entry a helper with its own "
        "`try`, so that the plain entry and the async one can share them.",
        "A field is `(type, default)`, with `...` for no default. Step 1: `dict(model."
        "model_validate(args))`, and turn its `ValidationError` into a `ToolError`. Step 2: catch "
        "only `ToolError`, for `on_error`. Step 3: `validate_python`, then `dump_json` unless it "
        "is a string, and no `try`. In `call`, test that `json.loads` gave a dict. In the "
        "factory, make a set outside the inner function, and add to it after `pay` has returned.",
    ],
    mistakes=mistakes.PRECEDENCE,
    imports=[f"grader.stage.{name}" for name in ("typed_tools", "fake_time")],
)

KINDS = ("def", "async def")
MODES = ("return", "raise")
INTEGER, STRING = {"type": "integer"}, {"type": "string"}


def spec_of(student: Student, header: str, doc: str | None = "Do the job.") -> Any:
    with crash_about(f"`tool_spec` was given `{header}`"):
        spec, runs = student.run(describe, header, doc)
    expect(not runs, mistakes.WRONG_SPEC, f"`tool_spec` called `{header}`.")
    return spec


def test_name_and_description(student: Student, scene: Scene) -> None:
    """A spec has the function's name and its whole docstring."""
    first, second = scene.phrase(), scene.phrase()
    docs = {f"{first}\n\n    {second}\n    ": f"{first}\n\n{second}", None: ""}
    for kind, (doc, description) in zip(KINDS, docs.items(), strict=True):
        header = f"{kind} {scene.name()}(item: int = 1) -> str"
        spec = spec_of(student, header, doc)
        expect_spec(spec, header, name=name_in(header), description=description)


@pytest.mark.points(2)
def test_input_schema(student: Student, scene: Scene) -> None:
    """The input schema has each parameter's type, default and Field, and says which are needed."""
    size, about = scene.number(), scene.phrase()
    address = {"properties": {"street": STRING, "number": INTEGER}}
    for parameters, required, properties in [
        (
            f"port: str, size: int = {size}, *, to: Address, note: str | None = None",
            ["port", "to"],
            {
                "port": STRING,
                "size": {**INTEGER, "default": size},
                "to": address,
                "note": {"default": None},
            },
        ),
        (
            f"grams: Annotated[int, Field(gt={size}, description={about!r})]",
            ["grams"],
            {"grams": {**INTEGER, "exclusiveMinimum": size, "description": about}},
        ),
        ("to: 'Address', by: Literal['sea', 'air']", ["to", "by"], {"to": address, "by": STRING}),
        ("", [], {}),
    ]:
        header = f"def {scene.name()}({parameters}) -> str"
        schema = {"type": "object", "properties": properties, "required": required}
        expect_spec(spec_of(student, header), header, input_schema=schema)


def test_output_schema(student: Student, scene: Scene) -> None:
    """The output schema describes the return type."""
    least = scene.number()
    for returns, schema in [
        ("str", STRING),
        ("list[int]", {"type": "array", "items": INTEGER}),
        ("'Receipt'", {"properties": {"reference": STRING, "crowns": INTEGER}}),
        (f"Annotated[int, Field(ge={least})]", {**INTEGER, "minimum": least}),
    ]:
        header = f"def {scene.name()}(item: int) -> {returns}"
        expect_spec(spec_of(student, header), header, output_schema=schema)


@pytest.mark.points(2)
def test_several_tools(student: Student, scene: Scene) -> None:
    """A registry keeps each tool's own spec, entry and failure mode, and shares none."""
    names = sorted(scene.name() for _ in range(3))
    modes = ["return", "raise", "return"]
    keeps(student, list(zip(names[1:] + names[:1], modes, strict=True)))


@pytest.mark.points(2)
def test_duplicate_name(student: Student, scene: Scene) -> None:
    """A name that is taken raises ValueError, and changes nothing."""
    name = scene.name()
    refuses(student, name, (name, "return"), mistakes.DUPLICATE_ACCEPTED)


def test_unknown_failure_mode(student: Student, scene: Scene) -> None:
    """An unknown on_error raises ValueError, and changes nothing."""
    refuses(student, scene.name(), (scene.name(), "rase"), mistakes.BAD_MODE_ACCEPTED)


@pytest.mark.points(2)
def test_good_input(student: Student, scene: Scene) -> None:
    """The handler gets the validated arguments and the defaults."""
    number, text = scene.number(), scene.phrase()
    address = {"street": text, "number": number}
    awkward = {"name": text, "args": number, "handler": text}
    cases: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
        ("", {}, {}),
        ("size: int = 3, *, port: str", {"port": text}, {"size": 3, "port": text}),
        ("grams: int", {"grams": str(number)}, {"grams": number}),
        ("to: 'Address'", {"to": address}, {"to": Snapshot("Address", address)}),
        ("name: str, args: int, handler: str", awkward, awkward),
    ]
    for kind in KINDS:
        for parameters, args, validated in cases:
            use(student, f"{kind} {scene.name()}({parameters}) -> str", args).passes_on(validated)
    header = f"def {scene.name()}(size: int = 3) -> str"
    given, left_out = uses(student, header, Ask({"size": number}), Ask({}))
    given.passes_on({"size": number})
    left_out.passes_on({"size": 3})


@pytest.mark.points(3)
def test_bad_input(student: Student, scene: Scene) -> None:
    """Bad arguments raise a ToolError that names them, and the handler does not run."""
    parameters = "grams: Annotated[int, Field(gt=0)], port: str = 'Skerry'"
    number = scene.number()
    for kind, mode in zip(KINDS * 2, [*MODES, *reversed(MODES)], strict=True):
        header = f"{kind} {scene.name()}({parameters}) -> str"
        cases: list[tuple[dict[str, Any], list[str], Mistake]] = [
            ({"grams": "heavy", "port": number}, ["grams", "port"], INPUT_NOT_VALIDATED),
            ({"grams": -number}, ["grams"], mistakes.CONSTRAINTS_LOST),
            ({}, ["grams"], INPUT_NOT_VALIDATED),
            ({"grams": number, "colour": "red"}, ["colour"], mistakes.UNKNOWN_ARG_ACCEPTED),
        ]
        made = uses(student, header, *(Ask(args) for args, _, _ in cases), on_error=mode)
        for bad, (_, names, accepted) in zip(made, cases, strict=True):
            bad.refuses(names, accepted, mistakes.BAD_ARGS_CRASH)


@pytest.mark.points(2)
def test_good_output(student: Student, scene: Scene) -> None:
    """A validated result comes back as it is if it is a string, and otherwise as JSON."""
    name, number, text = scene.name(), scene.number(), scene.phrase()
    receipt = {"reference": text, "crowns": number}
    texts = (f' "{text}"\n', "")
    made = uses(student, f"def {name}() -> str", *(Ask({}, repr(result)) for result in texts))
    for good, result in zip(made, texts, strict=True):
        good.returns_text(result)
    use(student, f"def {name}() -> str | None", {}, repr(text)).returns_text(text)
    for kind, returns, gives, value in [
        ("def", "list[str]", repr([text]), [text]),
        ("def", "bool", "False", False),
        ("def", "None", "None", None),
        ("def", "Receipt", f"Receipt(reference={text!r}, crowns={number})", receipt),
        ("def", "list[date]", "[date(2031, 5, 4)]", ["2031-05-04"]),
        ("def", "date", "date(2031, 5, 4)", "2031-05-04"),
        ("def", "int", repr(f"{number}.0"), number),
        *((kind, "Receipt", repr({**receipt, "token": "secret"}), receipt) for kind in KINDS),
    ]:
        use(student, f"{kind} {name}() -> {returns}", {}, gives).returns_json(value)


@pytest.mark.points(2)
def test_bad_output(student: Student, scene: Scene) -> None:
    """A result that does not fit the return type is a defect."""
    for kind, returns, gives in [
        ("def", "Receipt", repr({"reference": scene.phrase()})),
        ("def", "str", "None"),
        ("def", "int", repr(scene.phrase())),
        ("def", "Annotated[int, Field(ge=0)]", f"-{scene.number()}"),
        ("async def", "list[int]", repr([scene.phrase()])),
    ]:
        use(student, f"{kind} {scene.name()}() -> {returns}", {}, gives).refuses_result()


@pytest.mark.points(2)
def test_failure_modes(student: Student, scene: Scene) -> None:
    """A handler's ToolError goes to the model, or stops the run if on_error is "raise"."""
    for kind, error in zip(KINDS, ["OutOfStamps", "ToolError"], strict=True):
        header, message = f"{kind} {scene.name()}() -> str", scene.phrase()
        fails = Ask({}, f"{error}({message!r})")
        use(student, header, {}, fails.gives).tells_model(message)
        failed, worked = uses(student, header, fails, Ask({}), on_error="raise")
        failed.stops_run()
        worked.passes_on({})


@pytest.mark.points(2)
def test_defects(student: Student, scene: Scene) -> None:
    """Any other exception from a handler comes out as the same object."""
    for kind in KINDS:
        name = scene.name()
        header = f"{kind} {name}() -> str"
        asks = [Ask({}, "own_validation_error()")]
        asks += [Ask("{}", f"{e}({name!r})", name) for e in ("KeyError", "ValueError", "TypeError")]
        for options in ({}, {"on_error": "raise"}):
            for defect in uses(student, header, *asks, **options):
                defect.raises_defect()


@pytest.mark.points(2)
def test_other_handler(student: Student, scene: Scene) -> None:
    """A handler, plain or async, does the work under the function's contract."""
    name, number = scene.name(), scene.number()
    keeps_contract(student, name)
    for kind, other in [("def", "def"), ("def", "async def"), ("async def", "def")]:
        header = f"{kind} {name}(grams: int, port: str = 'Skerry') -> str"
        handler = f"{other} stand_in(port, grams)"
        asks = [Ask({"grams": str(number)}), Ask({"grams": number}, "None")]
        good, bad = uses(student, header, *asks, handler=handler)
        good.passes_on({"grams": number, "port": "Skerry"})
        bad.refuses_result()


def test_call(student: Student, scene: Scene) -> None:
    """call runs an entry on a dict or a string of JSON, and refuses an unknown name."""
    number, unknown = scene.number(), scene.name()
    for kind in KINDS:
        name, args = scene.name(), {"name": str(number)}
        header = f"{kind} {name}(name: int) -> str"
        asks = [Ask(form, call=name) for form in (args, f" {json.dumps(args)}\n")]
        *known, invented = uses(student, header, *asks, Ask(args, call=unknown))
        for good in known:
            good.passes_on({"name": number})
        invented.refuses([unknown], mistakes.WRONG_HANDLER, UNKNOWN_TOOL_CRASHES)


@pytest.mark.points(2)
def test_malformed_json(student: Student, scene: Scene) -> None:
    """A string that is not a JSON object raises a ToolError that says so, and runs nothing."""
    name, number = scene.name(), scene.number()
    header = f"def {name}(grams: int = 1) -> str"
    texts = [f'{{"grams": {number}', f"{{'grams': {number}}}", "", "[]", "null", '"grams"']
    for mode in MODES:
        for bad in uses(student, header, *(Ask(text, call=name) for text in texts), on_error=mode):
            bad.refuses(["JSON"], mistakes.BAD_JSON_HIDDEN, mistakes.BAD_JSON_CRASHES)


def test_refund_contract(student: Student, scene: Scene) -> None:
    """The factory's tool has a docstring, and takes a parcel's id and nothing else."""
    Counter(student, scene).has_contract()


@pytest.mark.points(2)
def test_refunds(student: Student, scene: Scene) -> None:
    """The tool pays what is owed, refuses other parcels, and tells the model no secret."""
    counter = Counter(student, scene)
    first, second = counter.parcels
    parcels = (second, f"P-{scene.number()}", first, counter.free_parcel)
    counter.serves(*((0, parcel, None) for parcel in parcels))


@pytest.mark.points(2)
def test_refund_memory(student: Student, scene: Scene) -> None:
    """Each tool remembers what it has paid, and nothing that failed."""
    counter = Counter(student, scene)
    first, second = counter.parcels
    counter.serves(
        *[(0, first, None), (1, first, None)],
        *[(0, second, ToolError(scene.phrase())), (0, second, OSError(scene.phrase()))],
        *[(0, second, None), (0, first, None)],
    )
