from tests.answers import CUTS, edit, solution
from tests.answers.loops import (
    ADD,
    ANY_LOOP,
    IN_COURSE_FORMAT,
    INVOKE,
    LIMIT_STYLES,
    LOOP,
    RUN,
    STYLES,
    WITH_LIMIT,
    right,
    wrong,
)

GUARD = """
import inspect

def guarded(tools, call):
    name, args = call["name"], call["args"]
    if name not in tools:
        raise ToolError(f"There is no tool called {name}")
    try:
        inspect.signature(tools[name]).bind(**args)
    except TypeError as error:
        raise ToolError(f"Bad arguments: {error}")
    return tools[name](**args)
"""
UNKNOWN = '        raise ToolError(f"There is no tool called {name}")\n'
BIND = "        inspect.signature(tools[name]).bind(**args)\n"
LAST = "    return tools[name](**args)\n"
CATCH = """            try:
                result = guarded(tools, call)
            except ToolError as error:
                messages.append(
                    {"role": "tool", "tool_call_id": call['id'],
                     "content": str(error), "is_error": True}
                )
                continue
"""


def careful(source):
    """A loop of exercise 3, made fit for exercise 4."""
    return GUARD + source.replace(RUN, CATCH, 1)


def keeps_the_call(entry):
    return RUN in edit(LOOP, *entry[1:])


def gives_up(after, how, counts="True"):
    """A loop that ends the run once enough calls have failed."""
    strike = f"failed += {counts}\n                if failed == {after}:\n                    {how}"
    return edit(
        careful(LOOP),
        *("    for step", "    failed = 0\n    for step"),
        *("continue", f"{strike}\n                continue"),
    )


def on_defect(*lines):
    """A loop that does this with any other exception of a tool."""
    handler = "            except Exception as error:\n"
    handler += "".join(f"                {line}\n" for line in lines)
    return edit(careful(LOOP), CATCH, CATCH + handler)


BASE = careful(LOOP)
BY_TRACEBACK = edit(
    BASE,
    *(BIND, "        return tools[name](**args)\n"),
    *(
        '        raise ToolError(f"Bad',
        '        if error.__traceback__.tb_next:\n            raise\n        raise ToolError(f"Bad',
    ),
)

RIGHT = {
    "the course's own": solution("exercise-4"),
    "one exception for every failure": BASE,
    "told apart by the traceback": BY_TRACEBACK,
    "a ToolError of its own": "class ToolError(Exception):\n    pass\nKNOWN = (ToolError,)\n"
    + edit(BASE, "except ToolError", "except KNOWN"),
    "a prefix on the message": edit(BASE, "str(error)", '"Error: " + error.message'),
    "the error's repr": edit(BASE, "str(error)", "repr(error)"),
    "the message in JSON": "import json"
    + edit(BASE, "str(error)", 'json.dumps({"error": error.message})'),
    "a note on a defect": on_defect("error.add_note(call['name'])", "raise"),
    "bound by getcallargs": edit(BASE, "signature(tools[name]).bind(", "getcallargs(tools[name], "),
    **right(STYLES | LIMIT_STYLES, careful),
}
WRONG = [
    *wrong(filter(keeps_the_call, ANY_LOOP + WITH_LIMIT + IN_COURSE_FORMAT), careful),
    ("tool-error-escapes", LOOP),
    (
        "tool-error-escapes",
        edit(
            BASE,
            "raise ToolError",
            "raise Refused",
            "except ToolError",
            "except Refused",
            "def guarded",
            "class Refused(Exception): pass\ndef guarded",
        ),
    ),
    (
        "tool-error-escapes",
        edit(BASE, "                continue\n", "                return str(error)\n"),
    ),
    ("stops-early", gives_up(3, "return 'Giving up'")),
    ("stops-early", gives_up(5, "return 'LIMIT_REACHED'")),
    ("stops-early", gives_up(3, "raise RuntimeError('Too many failures')")),
    ("stops-early", gives_up(10, "raise RuntimeError('Too many failures')")),
    ("stops-early", gives_up(5, "return 'Giving up'", counts="call['name'] not in tools")),
    (
        "good-args-rejected",
        edit(BASE, "bind(**args)", "bind(**{k: v for k, v in args.items() if v is not None})"),
    ),
    ("unknown-tool-crashes", edit(BASE, UNKNOWN, "        pass\n")),
    ("unknown-tool-crashes", edit(BASE, UNKNOWN, "        raise ValueError(name)\n")),
    ("bad-args-crash", edit(BASE, BIND, "        pass\n")),
    ("bad-args-crash", edit(BASE, ".bind(", ".bind_partial(")),
    ("bad-args-crash", edit(BASE, "except TypeError", "except ValueError")),
    ("error-not-reported", edit(BASE, ', "is_error": True', "")),
    ("error-not-reported", edit(BASE, '"is_error": True', '"error": True')),
    ("error-not-reported", edit(BASE, "str(error)", '"Something failed"')),
    *[("error-not-reported", edit(BASE, "str(error)", f"str(error){cut}")) for cut in CUTS],
    (
        "good-args-rejected",
        edit(BASE, "    if name not", "    name = name.lower()\n    if name not"),
    ),
    (
        "error-not-reported",
        edit(
            BASE,
            "    if name not",
            "    name = next((t for t in tools if t in name), name)\n    if name not",
        ),
    ),
    ("defect-swallowed", edit(BASE, "except ToolError", "except (ToolError, ArithmeticError)")),
    (
        "defect-swallowed",
        edit(BASE, "except ToolError", "except (Exception if step else ToolError)"),
    ),
    (
        "defect-swallowed",
        edit(
            BASE,
            INVOKE,
            f"        try:\n    {INVOKE}        except Exception:\n            continue\n",
        ),
    ),
    ("error-not-reported", edit(BASE, " called {name}", "")),
    ("error-not-reported", edit(BASE, 'f"Bad arguments: {error}"', '""')),
    (
        "error-not-reported",
        edit(
            BASE,
            "as error:\n                messages",
            "as error:\n                continue\n                messages",
        ),
    ),
    (
        "error-not-reported",
        edit(
            BASE,
            "    try:\n" + BIND,
            "    known = inspect.signature(tools[name]).parameters\n"
            "    args = {k: v for k, v in args.items() if k in known or 'extra' in known}\n"
            "    try:\n" + BIND,
        ),
    ),
    ("malformed-message", edit(BASE, "str(error)", "error")),
    ("wrong-call-id", edit(BASE, "call['id']", "call['name']")),
    (
        "success-marked-error",
        edit(BASE, '"content": result', '"content": result, "is_error": True'),
    ),
    (
        "success-marked-error",
        edit(BASE, '"content": result', '"content": result, "is_error": not result'),
    ),
    (
        "success-marked-error",
        edit(
            BASE, '"content": result', '"content": result, "is_error": result.startswith("Error")'
        ),
    ),
    (
        "success-marked-error",
        edit(
            BASE,
            '"content": result',
            '"content": result, "is_error": failed',
            "                continue",
            "                failed = True\n                continue",
            "    for step",
            "    failed = False\n    for step",
        ),
    ),
    (
        "good-args-rejected",
        edit(
            BASE,
            BIND,
            "        if set(args) != set(inspect.signature(tools[name]).parameters):\n"
            "            raise TypeError(args)\n",
        ),
    ),
    (
        "good-args-rejected",
        edit(BASE, BIND, BIND + "        if not args:\n            raise TypeError('none')\n"),
    ),
    (
        "good-args-rejected",
        edit(
            BASE,
            BIND,
            BIND + "        for key, kind in tools[name].__annotations__.items():\n"
            "            if not isinstance(args[key], kind):\n"
            "                raise TypeError(key)\n",
        ),
    ),
    ("args-not-unpacked", edit(BASE, "**args", "args")),
    ("args-not-unpacked", edit(BASE, LAST, "    return tools[name](*args.values())\n")),
    ("defect-swallowed", edit(BASE, "except ToolError", "except Exception")),
    ("defect-swallowed", edit(BASE, "except ToolError", "except (ToolError, KeyError)")),
    ("defect-swallowed", edit(BASE, BIND, "    " + LAST)),
    (
        "defect-swallowed",
        edit(BY_TRACEBACK, "error.__traceback__.tb_next", "'argument' not in str(error)"),
    ),
    (
        "defect-swallowed",
        edit(BASE, LAST, "    try:\n    " + LAST + "    except TypeError:\n    " + LAST),
    ),
    ("defect-replaced", on_defect("raise type(error)(*error.args)")),
    ("defect-replaced", on_defect("raise RuntimeError('A tool failed') from error")),
    ("defect-replaced", on_defect("print(error.args[0])", "raise")),
    ("defect-wrapped", on_defect("raise ExceptionGroup('Tools', [error])")),
    ("defect-raised-late", on_defect("model.invoke(messages)", "raise")),
    (
        "defect-raised-late",
        edit(
            on_defect("bugs.append(error)", "result = 'A bug'"),
            *("    for step", "    bugs = []\n    for step"),
            *(INVOKE, INVOKE + "        if bugs:\n            raise bugs[0]\n"),
        ),
    ),
    ("defect-swallowed", on_defect("return 'Failed'")),
    ("defect-swallowed", on_defect("if not error.__cause__:", "    raise", "result = 'Failed'")),
    ("defect-swallowed", edit(BASE, "except ToolError", "except (ToolError, PermissionError)")),
    ("error-not-reported", edit(BASE, '"is_error": True', '"is_error": bool(str(error))')),
    ("error-not-reported", edit(BASE, "str(error)", "str(error.__cause__ or error)")),
    ("error-not-reported", edit(BASE, "{name}", "{name[:64]}")),
    ("unknown-tool-crashes", edit(BASE, "if name not", "if tools and name not")),
    (
        "tool-run-twice",
        edit(BASE, LAST, "    try:\n    " + LAST + "    except ToolError:\n    " + LAST),
    ),
    ("calls-skipped", edit(BASE, "                continue\n", "                break\n")),
    (
        "limit-counts-wrong-thing",
        edit(
            BASE,
            "for step in range(max_steps):",
            "while max_steps > 0:\n        max_steps -= 1",
            "                continue",
            "                max_steps -= 1\n                continue",
        ),
    ),
    (
        "limit-counts-wrong-thing",
        edit(
            BASE,
            "for step in range(max_steps):",
            "while max_steps > 0:\n        max_steps -= 1",
            "                continue",
            "                max_steps += 1\n                continue",
        ),
    ),
    (
        "extra-messages",
        edit(BASE, "                continue\n", "                result = 'Try again'\n"),
    ),
    ("crash", edit(BASE, ADD, ADD + "            log.append(result)\n")),
]
