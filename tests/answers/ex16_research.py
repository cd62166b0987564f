import json

from tests.answers import ROOT, edit

# The solution's definitions, without the examples between them.
_NOTEBOOK = json.loads((ROOT / "solutions" / "exercise-16.ipynb").read_text("utf-8"))
_CELLS = ["".join(cell["source"]) for cell in _NOTEBOOK["cells"] if cell["cell_type"] == "code"]
OWN = "\n\n\n".join(_CELLS[:2] + [cell for cell in _CELLS if "### BEGIN SOLUTION" in cell]) + "\n"

# No Beautiful Soup, none of the given parts but the registry, closures, and a while loop.
FROM_SCRATCH = """
import asyncio, json, logging, re
from html.parser import HTMLParser
import httpx
from grader.kit.tokens import count_tokens
from grader.kit.web.stand_ins import Registry

class Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.inside, self.words = [], {"title": [], "text": []}

    def handle_starttag(self, tag, attrs):
        if tag in "title script style nav footer".split():
            self.inside.append(tag)

    def handle_endtag(self, tag):
        if self.inside[-1:] == [tag]:
            self.inside.pop()

    def handle_data(self, data):
        if self.inside in ([], ["title"]):
            self.words["title" if self.inside else "text"] += data.split()

def read_page(html):
    reader = Reader()
    reader.feed(html)
    reader.close()
    return {key: " ".join(words) for key, words in reader.words.items()}

async def search_web(job, query):
    try:
        url = httpx.URL(job.search_url, params={"format": "json", "q": query})
        hits = json.loads((await job.client.get(url)).raise_for_status().text)["results"]
    except (httpx.HTTPError, httpx.InvalidURL, json.JSONDecodeError):
        raise ToolError("Search is down")
    out = []
    for hit in hits[:5]:
        job.found |= {hit["url"]}
        out.append(dict(snippet=hit.get("content") or "", title=hit["title"], url=hit["url"]))
    return out

async def fetch_pages(job, urls):
    allowed = [url for url in urls if url in job.found]
    requests = [job.client.get(url, follow_redirects=True) for url in allowed]
    responses = dict(zip(allowed, await asyncio.gather(*requests, return_exceptions=True)))
    out = []
    for url in urls:
        got = responses.get(url)
        if got is None or isinstance(got, (httpx.HTTPError, httpx.InvalidURL)):
            out.append({"url": url, "error": type(got).__name__ if got else "not allowed"})
        elif isinstance(got, Exception):
            raise got
        elif got.status_code > 399 or got.headers.get("content-type", "")[:9] != "text/html":
            out.append({"url": url, "error": f"{got.status_code}, or not HTML"})
        else:
            job.pages[url] = read_page(got.text)
            out.append({**job.pages[url], "url": url, "text": job.pages[url]["text"][:3000]})
    return out

async def summarize_page(job, url, question):
    try:
        page = job.pages[url]
    except KeyError:
        raise ToolError(url)
    ask = [{"role": "user", "content": f"<page>{page['text'][:12000]}</page> {question}"}]
    try:
        reply = await asyncio.get_running_loop().run_in_executor(None, job.summarizer.invoke, ask)
    except ModelError:
        reply = ModelReply()
    if reply.text.split():
        return reply.text
    raise ToolError("No summary")

def write_report(job, title, body):
    parts = re.split(r"\\[(https?://[^\\s\\]]+)\\]", body)
    urls, prose = parts[1::2], "".join(parts[::2])
    if not urls or re.findall(r"\\[[0-9]+\\]", prose) or set(urls) - set(job.pages):
        raise ToolError(f"Bad citations: {set(urls) - set(job.pages)}")
    order = sorted(set(urls), key=urls.index)
    references = []
    for url in order:
        references.append(dict(url=url, title=job.pages[url]["title"], number=len(references) + 1))
        body = body.replace(f"[{url}]", f"[{len(references)}]")
    words = [word for word in prose.split() if re.search(r"[^\\W_]", word)]
    return dict(title=title, body=body, references=references, word_count=len(words))

TOOLS = search_web, fetch_pages, summarize_page, write_report

def make_registry(job):
    async def search_web(query: str) -> list:
        "Search."
        return await TOOLS[0](job, query)

    async def fetch_pages(urls: list[str]) -> list:
        "Fetch."
        return await TOOLS[1](job, urls)

    async def summarize_page(url: str, question: str) -> str:
        "Summarise."
        return await TOOLS[2](job, url, question)

    def write_report(title: str, body: str) -> dict:
        "Report."
        return TOOLS[3](job, title, body)

    registry = Registry()
    for tool in (write_report, summarize_page, fetch_pages, search_web):
        registry.register(tool)
    return registry

def note(**event):
    logging.getLogger("agent.trace").info("%s", json.dumps(event))

async def research(model, tools, question, max_steps, budget):
    task, steps, asked = {"role": "user", "content": question}, [], []
    reason = answer = None
    while reason is None and len(steps) < max_steps:
        note(event="iteration_start")
        view = list(steps)
        while len(view) > 1 and count_tokens(sum(view, [task])) > budget:
            view.pop(0)
        reply = await asyncio.to_thread(model.invoke, sum(view, [task]))
        steps.append([reply])
        asked.append([(call["name"], call["args"]) for call in reply.tool_calls])
        names = [name for name, _ in asked[-1]]
        if reply.cut_off:
            reason = "cut-off"
        elif not names:
            reason, answer = "answered", reply.text
        elif asked[-3:] == [asked[-1]] * 3:
            reason = "repeating"
        for call in reply.tool_calls:
            try:
                crowded = "write_report" in names and len(names) > 1
                if reason or crowded or call["name"] not in tools:
                    raise ToolError(f"{call['name']} was not run")
                content, failed = await tools[call["name"]](**call["args"]), False
            except ToolError as error:
                content, failed = str(error), True
            steps[-1].append(
                dict(role="tool", tool_call_id=call["id"], content=content, is_error=failed)
            )
            note(event="tool_call", tool=call["name"], status="error" if failed else "ok")
            if call["name"] == "write_report" and not failed:
                reason, answer = "finished", content
    note(event="exit", reason=reason or "limit")
    return Outcome(reason or "limit", answer, len(steps), sum(steps, [task]))
"""

GATHER = "return await asyncio.gather(*(fetch_one(job, url) for url in urls))"
RECORD = 'job.found.update(result["url"] for result in results)'

# Streams its responses, starts tasks by hand, and has turned logging on.
TASKS = edit(
    OWN + "\nimport logging\nlogging.basicConfig(level=logging.DEBUG)\n",
    GATHER,
    "tasks = [asyncio.create_task(fetch_one(job, url)) for url in urls]\n"
    "    return [await task for task in tasks]",
    "response = await job.client.get(url, params=params, follow_redirects=True)",
    'async with job.client.stream("GET", url, params=params, follow_redirects=True) as response:\n'
    "            await response.aread()",
    "element.extract()",
    "element.decompose()",
    "MethodType(tool, job)",
    "tool.__get__(job)",
    'element.get_text(" ").split()',
    '" ".join(element.stripped_strings).split()',
)

# Starts a reply's calls in reverse, declines the last step's, requests a repeated URL once, and
# strips a summary.
FREEDOMS = edit(
    OWN,
    "await run_calls(tools, calls, TIMEOUT, MAX_PARALLEL)",
    "(await run_calls(tools, calls[::-1], TIMEOUT, MAX_PARALLEL))[::-1]",
    "        messages += await",
    '        if step == max_steps and [call["name"] for call in calls] != [TERMINAL]:\n'
    '            reason = reason or "limit"\n'
    "        messages += await",
    GATHER,
    "tasks = {url: asyncio.ensure_future(fetch_one(job, url)) for url in set(urls)}\n"
    "    return [await tasks[url] for url in urls]",
    RECORD,
    'job.found = job.found | {result["url"] for result in results}',
    "    if stop_reason:\n",
    '    log_event({"event": "calls"})\n    logging.warning("Calls")\n    if stop_reason:\n',
    "import json\n",
    "import json\nimport logging\n",
    "    return reply.text\n",
    "    return reply.text.strip()\n",
)

RIGHT = {"own": OWN, "from-scratch": FROM_SCRATCH, "tasks": TASKS, "freedoms": FREEDOMS}

CAUGHT = "except (httpx.HTTPError, httpx.InvalidURL) as error"
INVOKE = "await asyncio.to_thread(model.invoke, trim(messages, budget))"
NOT_FETCHED = 'raise ToolError(f"{url} has not been fetched. Call fetch_pages first.")'

_EDITS = {
    "wrong-return-value": [
        ('return {"title": title, "text": words_in(soup)}', "return words_in(soup)"),
        (GATHER, "return None"),
        (GATHER, "return [fetch_one(job, url) for url in urls if await get(job, url)]"),
        ("    return reply.text\n", "    return reply\n"),
        ("    return reply.text\n", '    return " ".join(reply.text.split())\n'),
        ('"word_count":', '"words":'),
        ("    return registry\n", "    return registry.tools()\n"),
        ("return Outcome(reason, answer, steps, messages)", "return answer"),
    ],
    "clutter-kept": [
        ('"nav", "footer"', '"nav"'),
        ('["title", "script"', '["script"'),
        ('"nav", "footer"]):', '"footer"]) + soup("nav", limit=1):'),
    ],
    "wrong-title": [
        ("words_in(soup.title)", "soup.title.get_text()"),
        ('if soup.title else ""', 'if soup.title else "Untitled"'),
    ],
    "text-garbled": [
        ('get_text(" ")', "get_text()"),
        ('"text": words_in(soup)', '"text": soup.get_text(" ", strip=True)'),
        ('"nav", "footer"', '"nav", "footer", "header"'),
        ('"nav", "footer"', '"nav", "footer", "form"'),
        ('"text": words_in(soup)', '"text": words_in(soup)[:3000]'),
    ],
    "client-misused": [
        ("job.client.get(", "Web().client().get("),
        ("    if response.is_error:", "    await job.client.aclose()\n    if response.is_error:"),
    ],
    "not-a-get": [("job.client.get(", "job.client.post(")],
    "wrong-search-request": [
        ('"q": query', '"q": query.strip()'),
        (
            'job.search_url, {"q": query, "format": "json"}',
            'f"{job.search_url}?format=json&q={query}"',
        ),
        ('{"q": query, "format": "json"}', '{"q": query}'),
        ("get(job, job.search_url,", 'get(job, "https://search.example/search",'),
    ],
    "wrong-search-results": [
        ("[:MAX_RESULTS]", ""),
        ('result.get("content", "")', 'result.get("content", "")[:500]'),
        ('result.get("content", "")', 'result.get("content")'),
    ],
    "found-not-recorded": [
        (RECORD, ""),
        (RECORD, 'job.found = {result["url"] for result in results}'),
        (RECORD, 'job.found.update(result["url"] for result in response.json()["results"])'),
    ],
    "fetches-any-url": [
        ("if url not in job.found:", 'if url.rstrip("/") not in job.found:'),
        ("if url not in job.found:", 'if url.split("#")[0] not in job.found:'),
        ("if url not in job.found:", "if url.lower() not in map(str.lower, job.found):"),
        ("if url not in job.found:", "if job.found and url not in job.found:"),
        ("if url not in job.found:", "if False:"),
        ("if url not in job.found:", "if url not in job.found and url not in job.pages:"),
        ("if url not in job.found:", 'if url.split("?")[0] not in job.found:'),
        ("if url not in job.found:", "if not url.startswith(tuple(job.found)):"),
        ("if url not in job.found:", "if url not in job.found and await get(job, url):"),
    ],
    "error-page-read": [
        ('"content-type", ""', '"content-type", "text/html"'),
        ('.startswith("text/html")', '.count("html")'),
        ("if response.is_error:", "if False:"),
        ("if response.is_error:", "if response.is_error and response.status_code != 403:"),
        ('.startswith("text/html")', '.startswith("text/")'),
    ],
    "failure-escapes": [
        ("except ValueError as error", "except json.JSONDecodeError as error"),
        (CAUGHT, "except httpx.TimeoutException as error"),
        (CAUGHT, "except httpx.HTTPError as error"),
        (CAUGHT, "except (httpx.TransportError, httpx.InvalidURL) as error"),
        ("except ValueError as error", "except KeyError as error"),
        ('return {"url": url, "error": error.message}', "raise"),
        ("except ModelError as error", "except ToolError as error"),
    ],
    "failure-hidden": [
        ('raise ToolError("The search engine\'s answer is not JSON.") from error', "return []"),
        ("if not reply.text.strip():", "if not reply.text:"),
        ('raise ToolError(f"The page could not be summarised: {error}") from error', 'return ""'),
    ],
    "redirect-not-followed": [(", follow_redirects=True", "")],
    "error-not-reported": [
        (
            "    if response.is_error:",
            '    if "text/plain" in response.headers.get("content-type", ""):\n'
            '        raise ToolError("Not HTML.")\n    if response.is_error:',
        ),
        ('f"The request failed with {error!r}."', "str(error)"),
        ("{response.status_code} ", ""),
        ("{', '.join(unread)}", "{unread[0]}"),
        ("{url} has not been", "That has not been"),
    ],
    "page-not-clipped": [
        ('clip(page["text"], PAGE_LIMIT)', 'page["text"]'),
        (
            'clip(page["text"], PAGE_LIMIT)',
            'page["text"][:PAGE_LIMIT] + "..." * (len(page["text"]) > PAGE_LIMIT)',
        ),
        ("PAGE_LIMIT = 3000", "PAGE_LIMIT = 300"),
        ("clip(job.pages[url]['text'], SUMMARY_LIMIT)", "job.pages[url]['text']"),
    ],
    "wrong-pages": [
        ("for url in urls))", "for url in dict.fromkeys(urls)))"),
        (
            GATHER,
            "return [await f for f in asyncio.as_completed([fetch_one(job, u) for u in urls])]",
        ),
        (
            GATHER,
            GATHER.replace("return", "got =") + '\n    return [g for g in got if "text" in g]',
        ),
    ],
    "wrong-page-requests": [
        ("= await download(job, url)", "= job.pages.get(url) or await download(job, url)"),
        ("params=params", "params=params or {}"),
    ],
    "wrong-page-content": [
        ("read_page(response.text)", 'read_page(response.content.decode(errors="ignore"))'),
    ],
    "earlier-call-remembered": [
        ("def read_page", "import functools\n@functools.cache\ndef read_page"),
        (
            "response = await get(job, job.search_url",
            "response = job.answer = vars(job).get('answer') or await get(job, job.search_url",
        ),
    ],
    "refusal-not-a-tool-error": [('raise ToolError("Cite each', 'raise ValueError("Cite each')],
    "defect-replaced": [
        (
            "    if response.is_error:",
            "    except KeyError as error:\n        raise KeyError(*error.args)\n"
            "    if response.is_error:",
        )
    ],
    "fetched-in-turn": [
        (GATHER, "return [await fetch_one(job, url) for url in urls]"),
        (
            GATHER,
            "got = await asyncio.gather(*(fetch_one(job, url) for url in urls[:10]))\n"
            "    return got + (await fetch_pages(job, urls[10:]) if urls[10:] else [])",
        ),
    ],
    "page-not-kept": [
        (
            "page = job.pages[url] = await download(job, url)",
            "job.pages.setdefault(url, page := await download(job, url))",
        ),
        ("page = job.pages[url] = await", "page = await"),
        (
            '    return {"url": url, "title": page',
            '    page["text"] = clip(page["text"], PAGE_LIMIT)\n'
            '    return {"url": url, "title": page',
        ),
        (
            '        return {"url": url, "error"',
            '        job.pages[url] = {}\n        return {"url": url, "error"',
        ),
    ],
    "unfetched-page-summarised": [
        (NOT_FETCHED, "await fetch_pages(job, [url])"),
        ("    if url not in job.pages:\n", "    if url not in job.found:\n"),
    ],
    "wrong-summary-request": [
        ("Question: {question}", ""),
        ("['text'], SUMMARY_LIMIT)", "['text'], PAGE_LIMIT)"),
        ('[{"role": "user", "content": request}]', "[request]"),
    ],
    "model-blocks-loop": [
        (
            "await asyncio.to_thread(job.summarizer.invoke, messages)",
            "job.summarizer.invoke(messages)",
        ),
        (INVOKE, "model.invoke(trim(messages, budget))"),
    ],
    "citation-not-checked": [
        ("for url in cited if url not in job.pages", "for url in cited if url not in job.found"),
        (
            "for url in cited if url not in job.pages",
            "for url in cited[:1] if url not in job.pages",
        ),
        ("if not cited or re", "if re"),
        (r'r"\[\d+\]"', r'r"\[\d\]"'),
    ],
    "good-args-rejected": [
        (r'r"\[\d+\]"', r'r"\[\w+\]"'),
        ("if response.is_error:", "if response.status_code != 200:"),
    ],
    "wrong-references": [
        ("list(dict.fromkeys(CITATION.findall(body)))", "CITATION.findall(body)"),
        ("list(dict.fromkeys(CITATION.findall(body)))", "sorted(set(CITATION.findall(body)))"),
        ("enumerate(cited, 1)", "enumerate(cited)"),
        ('job.pages[url]["title"], "url"', 'url, "url"'),
    ],
    "report-body-altered": [(']]}]", body)', ']]}]", body).strip()')],
    "wrong-word-count": [
        ("any(map(str.isalnum, piece))", 'bool(re.search("[A-Za-z0-9]", piece))'),
        ("any(map(str.isalnum, piece))", r'bool(re.search(r"\w", piece))'),
        ('CITATION.sub("", body).split()', "body.split()"),
        ('CITATION.sub("", body)', 'CITATION.sub(" ", body)'),
        ('CITATION.sub("", body).split()', 'CITATION.sub("", body).split(" ")'),
        ("sum(any(map(str.isalnum, piece)) for piece in pieces)", "len(pieces)"),
    ],
    "report-has-side-effects": [("    pieces = ", "    job.found.clear()\n    pieces = ")],
    "job-exposed": [
        ("MethodType(tool, job)", "tool"),
        ("MethodType(tool, job)", "tool", "job: Job", "job"),
    ],
    "wrong-registry": [
        ("urls: list[str]", "urls"),
        ("urls: list[str]", "urls: list[int]"),
        ("MethodType(tool, job)", "MethodType(tool, Job(job.client, job.summarizer))"),
        ("fetch_pages, summarize_page, write_report)", "fetch_pages, write_report)"),
        (
            "    registry = Registry()\n",
            "",
            "def make_registry",
            "registry = Registry()\ndef make_registry",
        ),
    ],
    "history-shared": [
        (
            '    messages = [{"role": "user", "content": question}]',
            '    messages += [{"role": "user", "content": question}]',
            "max_steps, budget):",
            "max_steps, budget, messages=[]):",
        )
    ],
    "record-trimmed": [
        (f"reply = {INVOKE}", f"messages[:] = trim(messages, budget)\n        reply = {INVOKE}")
    ],
    "history-broken": [
        (
            "reply.as_message()",
            '{"role": "assistant", "content": reply.text, "tool_calls": reply.tool_calls}',
        ),
        (
            "messages += await answer_calls(tools, calls, reason)",
            "messages += (await answer_calls(tools, calls, reason)) * (not reason)",
        ),
        (
            "    return results\n",
            "    return results[::-1]\n",
            "zip(calls, results,",
            "zip(calls, results[:],",
        ),
    ],
    "wrong-calls-run": [
        ('any(call["name"] == TERMINAL', 'any(TERMINAL in call["name"]'),
        ("len(calls) > 1", "len(calls) == 2"),
        ("max_steps - step,", "max_steps - step - 1,"),
        ("elif len(calls) > 1 and", "elif False and"),
        ('any(call["name"] == TERMINAL for call in calls)', 'calls[0]["name"] == TERMINAL'),
        ("    if stop_reason:", "    if False:"),
    ],
    "wrong-ending": [
        (' and not messages[-1].get("is_error")', ""),
        ("range(1, max_steps + 1)", "range(1, max_steps)"),
        ("range(1, max_steps + 1)", "range(1, min(max_steps, 20) + 1)"),
        ('calls[-1]["name"] == TERMINAL and', 'calls[-1]["name"].startswith(TERMINAL) and'),
        ("range(1, max_steps + 1)", "range(1, max_steps + 2)"),
        ('reply.text if reason == "answered" else None', "reply.text"),
        ("bool(calls) and is_repeating(messages)", "False"),
        ('messages[-1]["content"], step)', "reply.text, step)"),
    ],
    "why-stop-misled": [
        ("why_stop(reply, TERMINAL,", "why_stop(reply, None,"),
        ("max_steps - step,", "step - 1,"),
    ],
    "budget-ignored": [
        ("trim(messages, budget)", "messages"),
        ("trim(messages, budget)", "trim(messages, min(budget, 8000))"),
    ],
    "repeat-trimmed-away": [("is_repeating(messages)", "is_repeating(trim(messages, budget))")],
    "defect-wrapped": [
        (
            GATHER,
            "async with asyncio.TaskGroup() as group:\n"
            "        tasks = [group.create_task(fetch_one(job, url)) for url in urls]\n"
            "    return [task.result() for task in tasks]",
        )
    ],
    "defect-swallowed": [
        ("except ModelError as", "except (ModelError, TimeoutError) as"),
        (CAUGHT, "except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error"),
        (CAUGHT, "except Exception as error"),
        ("except ModelError as error", "except Exception as error"),
    ],
    "wrong-log": [
        (
            'if result.get("is_error") else',
            'if result.get("is_error") or "Error" in str(result) else',
        ),
        ('"error" if result.get("is_error") else "ok"', '"ok"'),
        ('end("limit", None, max_steps)', 'Outcome("limit", None, max_steps, messages)'),
    ],
    "prints": [
        ("    pieces = ", "    print(cited, file=__import__('sys').stderr)\n    pieces = "),
        ("    if stop_reason:\n", "    if stop_reason:\n        print(stop_reason)\n"),
        (
            "    except ModelError as error:\n",
            "    except ModelError as error:\n        print(error)\n",
        ),
        (
            "    except ToolError as error:\n",
            "    except ToolError as error:\n        print(error)\n",
        ),
    ],
    "crash": [
        ('.headers.get("content-type", "")', '.headers["content-type"]'),
        ('"content": request}', '"content": request.format(question=question)}'),
        ('words_in(soup.title) if soup.title else ""', "words_in(soup.title)"),
        ('result.get("content", "")', 'result["content"]'),
    ],
    "not-written": [("    registry = Registry()\n", "    raise NotImplementedError\n")],
}

WRONG = [(mistake, edit(OWN, *pairs)) for mistake, edits in _EDITS.items() for pairs in edits]
