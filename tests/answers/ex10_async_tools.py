from tests.answers import CUTS, edit, solution

BASE = solution("exercise-10")

CLIP = """
def clip(text, limit):
    if len(text) > limit:
        marker = "\\n[cut from %d characters]" % len(text)
        room = limit - len(marker)
        if room < 0:
            raise ValueError("too small")
        text = text[:room] + marker
    return text
"""

WAIT_FOR = """
import asyncio, functools, inspect

async def run_call(tools, call, timeout):
    def message(content, failed=True):
        return dict(role="tool", tool_call_id=call["id"], content=content, is_error=failed)

    tool = tools.get(call["name"])
    if tool is None:
        return message("Unknown tool " + call["name"])
    try:
        inspect.signature(tool).bind(**call["args"])
    except TypeError as error:
        return message(str(error))
    if asyncio.iscoroutinefunction(tool):
        work = tool(**call["args"])
    else:
        job = functools.partial(tool, **call["args"])
        work = asyncio.get_running_loop().run_in_executor(None, job)
    try:
        return message(await asyncio.wait_for(work, timeout), False)
    except ToolError as error:
        return message(str(error))
    except asyncio.TimeoutError:
        return message("Timed out")
"""

GATHER = (
    WAIT_FOR
    + CLIP
    + """
async def run_calls(tools, calls, timeout, max_parallel):
    semaphore = asyncio.Semaphore(max_parallel)

    async def one(call):
        async with semaphore:
            return await run_call(tools, call, timeout)

    tasks = [asyncio.ensure_future(one(call)) for call in calls]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
"""
)
CLEAN_UP = "        for task in tasks:\n            task.cancel()\n"
GATHERED = "        return await asyncio.gather(*tasks)\n"

WORKERS = (
    WAIT_FOR
    + CLIP
    + """
async def run_calls(tools, calls, timeout, max_parallel):
    todo = list(enumerate(calls))
    results = [None] * len(calls)

    async def worker():
        while todo:
            place, call = todo.pop(0)
            results[place] = await run_call(tools, call, timeout)

    workers = [asyncio.create_task(worker()) for _ in range(max_parallel)]
    try:
        done, _ = await asyncio.wait(workers, return_when=asyncio.FIRST_EXCEPTION)
        for task in done:
            task.result()
    finally:
        for task in workers:
            task.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return results
"""
)

OWN_EXECUTOR = edit(
    GATHER,
    "import asyncio,",
    "from concurrent.futures import ThreadPoolExecutor\nimport asyncio,",
    "        work = asyncio.get_running_loop().run_in_executor(None, job)",
    "        pool = ThreadPoolExecutor(1)\n"
    "        work = asyncio.get_running_loop().run_in_executor(pool, job)\n"
    "        pool.shutdown(wait=False)",
)

# No semaphore: one loop starts a call whenever there is room.
DISPATCHER = (
    WAIT_FOR
    + CLIP
    + """
async def run_calls(tools, calls, timeout, max_parallel):
    queue, running, results = list(calls), set(), {}
    try:
        while queue or running:
            while queue and len(running) < max_parallel:
                running.add(asyncio.create_task(run_call(tools, queue.pop(0), timeout)))
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            results.update((task.result()["tool_call_id"], task.result()) for task in done)
    finally:
        for task in running:
            task.cancel()
    return [results[call["id"]] for call in calls]
"""
)

TO_THREAD = "await asyncio.to_thread(tool, **args)"
BIND = 'inspect.signature(tool).bind(**call["args"])'

RIGHT = {
    "the course's own": BASE,
    "asyncio's own pool": edit(BASE, "await in_own_thread(tool, args)", TO_THREAD),
    "except*": edit(BASE, "except ExceptionGroup as", "except* Exception as"),
    "defaults filled in, and args by position": edit(
        GATHER,
        BIND,
        f"bound = {BIND}; bound.apply_defaults()",
        'tool(**call["args"])',
        "tool(*bound.args, **bound.kwargs)",
    ),
    "gather and wait_for": GATHER,
    "a pool of workers": WORKERS,
    "a dispatcher": DISPATCHER,
    "an executor for each call": OWN_EXECUTOR,
    "one executor of its own": edit(
        OWN_EXECUTOR,
        "        pool = ThreadPoolExecutor(1)\n",
        "",
        "        pool.shutdown(wait=False)\n",
        "",
        "async def run_call(",
        "pool = ThreadPoolExecutor(16)\nasync def run_call(",
    ),
    "as_completed, and then in order": edit(
        GATHER,
        GATHERED,
        "        for ready in asyncio.as_completed(tasks):\n            await ready\n"
        "        return [task.result() for task in tasks]\n",
    ),
    "workers that start from the end": edit(WORKERS, "todo.pop(0)", "todo.pop()"),
}

IN_THREAD = "await in_own_thread(tool, args)"
RUN_ONE = "        message = await run_call(tools, call, timeout)\n"
TIMED_OUT = '    except asyncio.TimeoutError:\n        return message("Timed out")\n'
CUT = "text[: limit - len(marker)] + marker"


def with_run_calls(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"{WAIT_FOR}{CLIP}\nasync def run_calls(tools, calls, timeout, max_parallel):\n{body}"


WRONG = [
    ("not-awaited", edit(BASE, "return await tool(**args)", "return tool(**args)")),
    ("not-awaited", edit(GATHER, "return await run_call(", "return run_call(")),
    ("not-awaited", edit(GATHER, "asyncio.iscoroutinefunction(tool)", "False")),
    ("not-awaited", edit(BASE, "[task.result() for task in tasks]", "tasks")),
    ("blocking-tool-awaited", edit(BASE, "inspect.iscoroutinefunction(tool)", "True")),
    ("blocking-tool-awaited", edit(BASE, IN_THREAD, "await asyncio.to_thread(tool(**args))")),
    ("event-loop-blocked", edit(BASE, IN_THREAD, "tool(**args)")),
    (
        "timeout-message-late",
        edit(
            BASE,
            f"    result = {IN_THREAD}",
            "    from concurrent.futures import ThreadPoolExecutor\n"
            "    with ThreadPoolExecutor() as pool:\n"
            "        loop = asyncio.get_running_loop()\n"
            "        result = await loop.run_in_executor(pool, lambda: tool(**args))",
        ),
    ),
    ("args-not-unpacked", edit(BASE, "await tool(**args)", "await tool(args)")),
    ("args-not-unpacked", edit(BASE, "lambda: tool(**args)", "tool, *args.values()")),
    ("tool-run-twice", edit(BASE, RUN_ONE, RUN_ONE * 2)),
    ("malformed-message", edit(BASE, '"role": "tool"', '"role": "user"')),
    ("malformed-message", edit(GATHER, "message(str(error))", "message(error)")),
    ("wrong-call-id", edit(BASE, 'call["id"]', 'call["name"]')),
    (
        "good-args-rejected",
        edit(
            GATHER,
            '        inspect.signature(tool).bind(**call["args"])',
            '        if set(call["args"]) != set(inspect.signature(tool).parameters):\n'
            '            raise TypeError("bad arguments")',
        ),
    ),
    ("success-marked-error", edit(GATHER, "is_error=failed", "is_error=failed or not content")),
    ("tool-error-escapes", edit(GATHER, "except ToolError", "except ZeroDivisionError")),
    ("unknown-tool-crashes", edit(GATHER, 'tools.get(call["name"])', 'tools[call["name"]]')),
    ("bad-args-crash", edit(BASE, "inspect.signature(tools[name]).bind(**args)", "pass")),
    ("timeout-escapes", edit(GATHER, TIMED_OUT, "")),
    ("error-not-reported", edit(GATHER, 'message("Timed out")', 'message("Timed out", False)')),
    ("error-not-reported", edit(GATHER, '"Timed out"', '""')),
    ("error-not-reported", edit(BASE, "reason = error.message", 'reason = "It failed."')),
    *[("error-not-reported", edit(BASE, "error.message", f"error.message{cut}")) for cut in CUTS],
    ("timeout-ignored", edit(BASE, "asyncio.timeout(timeout)", "asyncio.timeout(None)")),
    ("timeout-ignored", edit(BASE, "asyncio.timeout(timeout)", "asyncio.timeout(timeout + 1)")),
    ("timeout-ignored", edit(BASE, RUN_ONE, RUN_ONE.replace("timeout", "timeout * len(calls)"))),
    (
        "timeout-ignored",
        edit(GATHER, "(work, timeout)", "(work, timeout if inspect.iscoroutine(work) else None)"),
    ),
    ("timeout-too-early", edit(BASE, "asyncio.timeout(timeout)", "asyncio.timeout(int(timeout))")),
    ("timeout-too-early", edit(BASE, "asyncio.timeout(timeout)", "asyncio.timeout_at(timeout)")),
    (
        "timeout-too-early",
        edit(GATHER, "asyncio.gather(*tasks)", "asyncio.wait_for(asyncio.gather(*tasks), timeout)"),
    ),
    ("not-concurrent", with_run_calls("return [await run_call(tools, c, timeout) for c in calls]")),
    ("not-concurrent", edit(BASE, "Semaphore(max_parallel)", "Lock()")),
    ("cap-ignored", edit(BASE, "Semaphore(max_parallel)", "Semaphore(max_parallel + 1)")),
    ("cap-ignored", edit(GATHER, "with semaphore", "with asyncio.Semaphore(max_parallel)")),
    (
        "cap-ignored",
        with_run_calls(
            "return await asyncio.gather(*(run_call(tools, c, timeout) for c in calls))"
        ),
    ),
    (
        "places-left-idle",
        with_run_calls(
            "results = []",
            "for at in range(0, len(calls), max_parallel):",
            "    batch = calls[at : at + max_parallel]",
            "    results += await asyncio.gather(*(run_call(tools, c, timeout) for c in batch))",
            "return results",
        ),
    ),
    ("places-left-idle", edit(BASE, "Semaphore(max_parallel)", "Semaphore(min(max_parallel, 8))")),
    (
        "results-in-completion-order",
        edit(GATHER, GATHERED, "        return [await t for t in asyncio.as_completed(tasks)]\n"),
    ),
    (
        "results-in-completion-order",
        edit(
            WORKERS,
            "[None] * len(calls)",
            "[]",
            "results[place] = await run_call(tools, call, timeout)",
            "results.append(await run_call(tools, call, timeout))",
        ),
    ),
    (
        "calls-out-of-order",
        edit(WORKERS, "return results", 'return sorted(results, key=lambda m: m["tool_call_id"])'),
    ),
    (
        "failure-loses-the-rest",
        edit(
            GATHER,
            "            return await run_call(tools, call, timeout)",
            "            message = await run_call(tools, call, timeout)\n"
            '            if message["is_error"]:\n'
            '                raise ToolError(message["content"])\n'
            "            return message",
        ),
    ),
    (
        "failure-loses-the-rest",
        edit(WORKERS, "return results", 'return [m for m in results if not m["is_error"]]'),
    ),
    ("calls-skipped", edit(BASE, "for call in calls]", "for call in calls[:max_parallel]]")),
    ("defect-swallowed", edit(GATHER, "except ToolError", "except (ToolError, KeyError)")),
    ("defect-swallowed", edit(GATHER, "except ToolError", "except (ToolError, TypeError)")),
    ("defect-swallowed", edit(GATHER, "gather(*tasks)", "gather(*tasks, return_exceptions=True)")),
    ("defect-replaced", edit(BASE, "raise first from", "raise RuntimeError(first) from")),
    ("defect-wrapped", edit(BASE, "raise first from first.__cause__", "raise")),
    ("defect-held-back", edit(GATHER, GATHERED, "        return [await t for t in tasks]\n")),
    ("defect-held-back", edit(WORKERS, "FIRST_EXCEPTION", "ALL_COMPLETED")),
    (
        "cancellation-swallowed",
        edit(
            GATHER, "except asyncio.TimeoutError", "except (TimeoutError, asyncio.CancelledError)"
        ),
    ),
    (
        "cancellation-swallowed",
        edit(
            GATHER, GATHERED, GATHERED + "    except asyncio.CancelledError:\n        return []\n"
        ),
    ),
    ("tools-left-running", edit(GATHER, CLEAN_UP, "        pass\n")),
    ("tools-left-running", edit(GATHER, "wait_for(work,", "wait_for(asyncio.shield(work),")),
    (
        "tools-left-running",
        edit(
            WORKERS,
            "    finally:",
            "    except Exception:",
            "return_exceptions=True)\n",
            "return_exceptions=True)\n        raise\n",
        ),
    ),
    ("crash", edit(WORKERS, "range(max_parallel)", "range(min(max_parallel, len(calls)))")),
    (
        "calls-out-of-order",
        edit(DISPATCHER, "in calls]", 'in sorted(calls, key=lambda c: c["name"])]'),
    ),
    (
        "messages-mutated",
        edit(BASE, 'run_tool(tool, call["args"])', 'run_tool(tool, call.pop("args"))'),
    ),
    (
        "messages-mutated",
        edit(WORKERS, "    return results", "    calls.clear()\n    return results"),
    ),
    ("good-limit-refused", edit(BASE, "len(marker) > limit", "len(marker) >= limit")),
    ("good-limit-refused", edit(BASE, "len(text) <= limit", "len(text) <= limit and limit > 25")),
    ("result-too-long", edit(BASE, CUT, "text[:limit] + marker")),
    ("small-limit-accepted", edit(BASE, "if len(marker) > limit:", "if False:")),
    ("cut-not-marked", edit(BASE, CUT, "text[:limit]")),
    ("cut-not-marked", edit(BASE, "{len(text)} characters", "{len(text) - limit} characters")),
    ("wrong-part-cut", edit(BASE, "len(text) <= limit", "len(text) < limit")),
    ("wrong-part-cut", edit(BASE, CUT, "text[: limit - len(marker)].rstrip() + marker")),
    ("wrong-return-value", edit(BASE, "return [task.result() for task in tasks]", "return None")),
    (
        "wrong-return-value",
        edit(GATHER, GATHERED, "        return tuple(await asyncio.gather(*tasks))\n"),
    ),
    ("content-is-not-the-result", edit(GATHER, "content=content", "content=clip(content, 3000)")),
    ("timeout-ignored", edit(BASE, "timeout(timeout)", "timeout(max(timeout, 1))")),
    ("timeout-too-early", edit(BASE, RUN_ONE, RUN_ONE.replace("timeout", "min(timeout, 300)"))),
    (
        "args-changed",
        edit(BASE, "lambda: tool(**args)", "lambda: tool(**{k: v for k, v in args.items() if v})"),
    ),
    (
        "bad-args-run",
        edit(
            BASE,
            "    try:\n        async with asyncio.timeout",
            '    known = inspect.signature(tools.get(call["name"], clip)).parameters\n'
            '    if "extra" not in known:\n'
            '        kept = {k: v for k, v in call["args"].items() if k in known}\n'
            "        call = dict(call, args=kept)\n"
            "    try:\n        async with asyncio.timeout",
        ),
    ),
    (
        "wrong-tool",
        edit(GATHER, 'get(call["name"])', 'get(call["name"]) or tools.get(call["name"].lower())'),
    ),
    ("wrong-call-id", edit(BASE, 'call["id"]', 'call["id"].strip()')),
    (
        "runs-share-state",
        edit(GATHER, "asyncio.iscoroutinefunction(tool)", "is_async(call, tool)")
        + "def is_async(call, tool, known={}):\n"
        + '    return known.setdefault(call["name"], inspect.iscoroutinefunction(tool))\n',
    ),
    (
        "defect-replaced",
        edit(
            BASE,
            "        raise first from",
            "        while isinstance(first, ExceptionGroup):\n"
            "            first = first.exceptions[0]\n"
            "        raise first from",
        ),
    ),
    (
        "places-left-idle",
        edit(BASE, "places.release()", 'message.get("is_error") or places.release()'),
    ),
    (
        "tools-left-running",
        edit(GATHER, "in calls]\n", "in calls]\n    await asyncio.sleep(0)\n"),
    ),
    ("cut-not-marked", edit(BASE, "{len(text)} characters", "{len(text):,} characters")),
    ("wrong-part-cut", edit(BASE, "len(text) <= limit", "len(text.encode()) <= limit")),
    # The `except` that is meant for the empty queue also catches a tool's IndexError.
    (
        "defect-swallowed",
        edit(
            WORKERS,
            "        while todo:\n",
            "        with suppress(IndexError):\n          while True:\n",
            "import asyncio,",
            "from contextlib import suppress\nimport asyncio,",
        ),
    ),
    (
        "cancellation-held-back",
        BASE
        + """
async def run_call(*args, run_call=run_call):
    task = asyncio.create_task(run_call(*args))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await task
        raise
""",
    ),
    # The keywords for `**extra` arrive nested.
    (
        "args-changed",
        edit(
            GATHER,
            'inspect.signature(tool).bind(**call["args"])',
            'call = {**call, "args": inspect.signature(tool).bind(**call["args"]).arguments}',
        ),
    ),
]
