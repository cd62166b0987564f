from tests.answers import edit, solution

BASE = solution("exercise-6")

KEY = 'json.dumps([call["name"], call["args"]], sort_keys=True)'
MAKE_KEY = 'request_key({"name": name, "args": args})'
START = 'ledger[key] = json.dumps({"status": "started"})'
FINISH = 'ledger[key] = json.dumps({"status": "finished", "result": result})'
CLEAR = "del ledger[key]  # nothing was done, so another try is safe"
WRAPS = "    @functools.wraps(tool)\n"
RECALL = "return recall(name, ledger[key])"
DEFAULTS = """    given = inspect.signature(tool).parameters.values()
    defaults = {it.name: it.default for it in given if it.default is not it.empty}
"""
SORT_ROWS = """
def sort_rows(args):
    is_table = lambda it: isinstance(it, list) and all(isinstance(row, list) for row in it)
    return {name: sorted(it, key=repr) if is_table(it) else it for name, it in args.items()}
"""
DOTTED_PATHS = """
def paths(value, path):
    if not isinstance(value, dict):
        return [[path, value]]
    inner = [one for name in sorted(value) for one in paths(value[name], f"{path}.{name}")]
    return [[path, {}], *inner]
"""

PREFIXES = """
import functools, hashlib
from grader import ToolError

def canonical(value):
    if isinstance(value, dict):
        return ("dict", sorted((key, canonical(item)) for key, item in value.items()))
    return [canonical(item) for item in value] if isinstance(value, list) else value

def request_key(call):
    return hashlib.sha256(repr((call["name"], canonical(call["args"]))).encode()).hexdigest()

def once(name, tool, ledger):
    def act(*positional, **args):
        key = request_key({"name": name, "args": args, "id": ""})
        entry = ledger.get(key)
        if entry == "pending":
            raise ToolError("Nobody knows whether that happened.")
        if entry is None:
            ledger[key] = "pending"
            try:
                ledger[key] = "done:" + tool(*positional, **args)
            except Exception as error:
                if isinstance(error, ToolError):
                    ledger.pop(key)
                raise error
        return ledger[key].removeprefix("done:")
    return functools.update_wrapper(act, tool)
"""

CLASS_WITH_TWO_ENTRIES = """
import inspect, json
from grader import ToolError

def request_key(call):
    return json.dumps({k: v for k, v in call.items() if k != "id"}, sort_keys=True, indent=1)

class Once:
    def __init__(self, name, tool, ledger):
        self.name, self.tool, self.ledger = name, tool, ledger
        self.__signature__ = inspect.signature(tool)

    def __call__(self, /, **args):
        key = request_key(dict(name=self.name, args=args))
        status = self.ledger.get("status " + key, "failed")
        if status == "running":
            raise ToolError("It may or may not have happened.")
        if status == "failed":
            self.ledger["status " + key] = "running"
            try:
                self.ledger["result " + key] = self.tool(**args)
            except ToolError:
                self.ledger["status " + key] = "failed"
                raise
            self.ledger["status " + key] = "done"
        return self.ledger["result " + key]

def once(name, tool, ledger):
    return Once(name, tool, ledger)
"""

ONE_ENTRY_FOR_ALL = """
import functools, json, pprint
from grader import ToolError

def request_key(call):
    return pprint.pformat((call["name"], call["args"]), width=10**9)

def once(name, tool, ledger):
    def book():
        return json.loads(ledger.get("book", "{}"))

    @functools.wraps(tool)
    def wrapper(**args):
        key = request_key(dict(name=name, args=args))
        if key not in book():
            ledger.update(book=json.dumps(book() | {key: None}))
            try:
                result = tool(**args)
            except ToolError:
                ledger.update(book=json.dumps({k: v for k, v in book().items() if k != key}))
                raise
            ledger.update(book=json.dumps(book() | {key: result}))
        if book()[key] is None:
            raise ToolError("Nobody can say whether that went through.")
        return book()[key]
    return wrapper
"""

RIGHT = {
    "the whole job in one entry": ONE_ENTRY_FOR_ALL,
    "the course's own": BASE,
    "a digest, and prefixes": PREFIXES,
    "a class, with two entries for a request": CLASS_WITH_TWO_ENTRIES,
    "equal numbers are one request": edit(
        BASE, 'call["args"]]', '{k: +v if v is True else v for k, v in call["args"].items()}]'
    ),
    "the tool gets a copy of its args": edit(BASE, "tool(**args)", "tool(**json.loads(key)[1])"),
    "None for started": edit(
        BASE,
        *(START, 'ledger[key] = "null"', FINISH, "ledger[key] = json.dumps(result)"),
        *('record["status"] != "finished"', "record is None", 'record["result"]', "record"),
    ),
}


def keyed(expression):
    return edit(BASE, KEY, expression)


def before_wrapper(line):
    return edit(BASE, WRAPS, f"    {line}\n{WRAPS}")


def key_from(value):
    """Each argument's value, `v`, is tidied up before it goes into the key."""
    return edit(BASE, 'call["args"]]', f'{{k: {value} for k, v in call["args"].items()}}]')


WRONG = [
    ("key-not-text", keyed("None")),
    ("key-not-text", keyed(f"({KEY},)")),
    ("key-not-text", keyed(f"hash({KEY})")),
    ("call-mutated", keyed(f'(call.pop("id", 0), {KEY})[1]')),
    ("key-unstable", keyed(f"str(hash({KEY}))")),
    ("key-unstable", "import uuid\n" + keyed(f"{KEY} + uuid.uuid4().hex")),
    ("key-unstable", "known = {}\n" + keyed(f"str(known.setdefault({KEY}, len(known)))")),
    ("key-unstable", edit(BASE, MAKE_KEY, f"str(hash({MAKE_KEY}))")),
    ("key-from-call-id", keyed('call["id"]')),
    ("key-from-call-id", keyed("json.dumps(call, sort_keys=True)")),
    ("key-from-call-id", keyed(f'{KEY} + call.get("id", "")')),
    ("key-depends-on-order", edit(BASE, ", sort_keys=True", "")),
    ("key-depends-on-order", keyed('call["name"] + str(sorted(call["args"].items()))')),
    ("key-depends-on-order", edit(BASE, MAKE_KEY, "name + repr(args)")),
    ("requests-merged", keyed('call["name"]')),
    ("requests-merged", keyed('json.dumps(call["args"], sort_keys=True)')),
    ("requests-merged", keyed('call["name"] + str(sorted(call["args"]))')),
    ("requests-merged", keyed(f"{KEY}.lower()")),
    ("requests-merged", keyed(f"{KEY}[:255]")),
    ("requests-merged", keyed(f"""{KEY}.replace('"', "")""")),
    ("requests-merged", keyed(f'{KEY}.replace(" ", "")')),
    ("requests-merged", edit(BASE, '"name": name,', '"name": tool.__name__,')),
    ("requests-merged", edit(BASE, MAKE_KEY, "name")),
    ("not-a-tool", edit(BASE, "return wrapper", "pass")),
    ("args-not-unpacked", edit(BASE, "tool(**args)", "tool(args)")),
    ("args-not-unpacked", edit(BASE, "tool(**args)", "tool(*args.values())")),
    ("tool-run-twice", edit(BASE, "        return result", "        return tool(**args)")),
    ("tool-not-run", edit(BASE, "if key in ledger:", f"{START}\n        if key in ledger:")),
    ("result-changed", edit(BASE, "        return result", "        return ledger[key]")),
    ("result-changed", edit(BASE, "        return result\n", "")),
    ("tool-error-swallowed", edit(BASE, "            raise\n", '            return "Failed"\n')),
    (
        "defect-swallowed",
        edit(
            BASE,
            FINISH,
            f"except Exception as e:\n            raise ToolError(str(e))\n        {FINISH}",
        ),
    ),
    ("acts-again", edit(BASE, "if key in ledger:", "if name in ledger:")),
    ("acts-again", edit(BASE, "if key in ledger:", "if False:")),
    ("acts-again", edit(BASE, RECALL, "return recall(name, ledger.pop(key))")),
    ("acts-again", edit(BASE, "return wrapper", "return tool")),
    ("ledger-not-used", before_wrapper("ledger = {}")),
    ("ledger-not-used", before_wrapper("ledger = ledger or {}")),
    ("ledger-not-used", before_wrapper("ledger = dict(ledger)")),
    ("ledger-shared", "EVERYTHING = {}\n" + before_wrapper("ledger = EVERYTHING")),
    (
        "ledger-shared",
        "DONE = {}\n"
        + edit(
            BASE,
            *(START, f"if key in DONE:\n            return DONE[key]\n        {START}"),
            *(FINISH, f"{FINISH}\n        DONE[key] = result"),
        ),
    ),
    ("ledger-not-text", edit(BASE, "= json.dumps({", "= dict({", "json.loads(entry)", "entry")),
    ("result-not-replayed", edit(BASE, 'return record["result"]', 'return "Already done"')),
    ("result-not-replayed", edit(BASE, 'record["result"]', 'record["result"].strip()')),
    ("result-not-replayed", edit(BASE, f"        {FINISH}\n", "")),
    (
        "empty-result-forgotten",
        edit(BASE, "if key in ledger:", "if key in ledger and recall(name, ledger[key]):"),
    ),
    ("failure-recorded-as-done", edit(BASE, CLEAR, "pass")),
    ("failure-recorded-as-done", edit(BASE, CLEAR, FINISH.replace("result})", '"Failed"})'))),
    ("ledger-damaged", edit(BASE, CLEAR, "ledger.clear()")),
    ("ledger-damaged", edit(BASE, START, f"ledger.clear()\n        {START}")),
    ("unknown-outcome-retried", edit(BASE, "except ToolError:", "except Exception:")),
    ("unknown-outcome-retried", edit(BASE, START, "", CLEAR, "")),
    (
        "recorded-too-late",
        edit(
            BASE,
            *(START, "", CLEAR, ""),
            *(
                FINISH,
                f"except Exception:\n            {START}\n            raise\n        {FINISH}",
            ),
        ),
    ),
    ("unknown-outcome-not-reported", edit(BASE, "raise ToolError(", "return (")),
    ("unknown-outcome-not-reported", edit(BASE, "raise ToolError(", "raise RuntimeError(")),
    ("result-taken-for-mark", edit(PREFIXES, '"done:" + ', "", '.removeprefix("done:")', "")),
    (
        "empty-result-forgotten",
        edit(BASE, 'record["status"] != "finished"', 'not record.get("result")'),
    ),
    ("signature-lost", edit(BASE, WRAPS, "")),
    ("result-changed", edit(PREFIXES, ".removeprefix(", ".lstrip(")),
    ("ledger-not-text", edit(PREFIXES, "ledger.pop(key)", "ledger[key] = None")),
    (
        "failure-recorded-as-done",
        edit(PREFIXES, "isinstance(error, ToolError)", "type(error) is ToolError"),
    ),
    ("crash", edit(CLASS_WITH_TWO_ENTRIES, "self, /, ", "self, ")),
    (
        "args-changed",
        edit(
            BASE,
            "import json",
            "import inspect, json",
            "result = tool(**args)",
            "bound = inspect.signature(tool).bind(**args); bound.apply_defaults()\n"
            "            result = tool(**bound.kwargs)",
        ),
    ),
    ("requests-merged", key_from("float(v) if type(v) is int else v")),
    ("requests-merged", key_from("v or None")),
    (
        "requests-merged",
        keyed('json.dumps({"tool": call["name"], **call["args"]}, sort_keys=True)'),
    ),
    (
        "requests-merged",
        edit(BASE, '"args": args', '"args": {k: v for k, v in args.items() if v is not None}'),
    ),
    ("key-unstable", "import datetime\n" + keyed(f"{KEY} + str(datetime.date.today())")),
    ("key-too-short", "import hashlib\n" + keyed(f"hashlib.md5({KEY}.encode()).hexdigest()[:6]")),
    ("key-from-changed-args", edit(BASE, FINISH, FINISH.replace("[key]", f"[{MAKE_KEY}]"))),
    ("args-changed", edit(BASE, "tool(**args)", "tool(**{k: v for k, v in args.items() if v})")),
    ("defect-replaced", edit(BASE, "            raise\n", '            raise ToolError("No")\n')),
    ("result-not-replayed", edit(BASE, '"result": result}', '"result": result[:4096]}')),
    (
        "result-judged",
        edit(BASE, 'record["status"] != "finished"', '"Error" in entry or len(record) < 2'),
    ),
    (
        "record-expires",
        edit(
            BASE, START, f"if len(ledger) == 1000: del ledger[next(iter(ledger))]\n        {START}"
        ),
    ),
    (
        "request-blocked",
        edit(BASE, START, f"for entry in ledger.values(): recall(name, entry)\n        {START}"),
    ),
    (
        "ledger-damaged",
        edit(
            BASE, START, f"old = dict(ledger); {START}", CLEAR, "ledger.clear(); ledger.update(old)"
        ),
    ),
    ("unknown-outcome-retried", edit(BASE, "except ToolError:", "except (ToolError, SystemExit):")),
    (
        "wrapped-tool-treated-differently",
        before_wrapper('if hasattr(tool, "__wrapped__"): return tool'),
    ),
    # The tool's defaults are filled in.
    (
        "requests-merged",
        "import inspect\n"
        + edit(BASE, '"args": args}', '"args": defaults | args}', WRAPS, DEFAULTS + WRAPS),
    ),
    # The order of the rows in a table is lost.
    ("requests-merged", SORT_ROWS + edit(BASE, 'call["args"]]', 'sort_rows(call["args"])]')),
    # After a ToolError, the key is made again from args that the tool has changed.
    ("key-from-changed-args", edit(BASE, CLEAR, f"ledger.pop({MAKE_KEY}, None)")),
    # Paths are joined with dots, so a name with a dot passes for nesting.
    ("requests-merged", DOTTED_PATHS + edit(BASE, 'call["args"]]', 'paths(call["args"], "")]')),
]
