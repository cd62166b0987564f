"""The mistakes that can be made in the research agent: a tool's first, then the loop's."""

from dataclasses import replace

from grader.checking.loop import mistakes as loop
from grader.checking.loop.mistakes import DEFECT_SWALLOWED, DEFECT_WRAPPED, HISTORY_SHARED
from grader.checks import CRASH, Mistake

WRONG_SHAPE = replace(
    loop.WRONG_RETURN_VALUE,
    title="A function returns something else than was asked",
    why="The next part of the agent, or the model, relies on exactly this form.",
    look="Compare what you return with the exercise's text: its type, and each of its keys.",
)
CLUTTER_KEPT = Mistake(
    "clutter-kept",
    "A page's text holds things that are not its content",
    "Menus, code and comments use up the model's context, and crowd out what it came for.",
    "Which elements do you remove before you take the text, and do you remove every one of each?",
)
TEXT_GARBLED = Mistake(
    "text-garbled",
    "A page's words are lost, joined or untidy",
    "A model cannot quote what it was not shown, and reads 12 next to 30 as 1230.",
    "Do you take the text of the whole page? What goes between its pieces, and what is done "
    "about white space inside one?",
)
WRONG_TITLE = Mistake(
    "wrong-title",
    "A page's title is wrong",
    "The title is what a reader of the report sees in its references.",
    "Do you read the title before you remove it? Is it tidied like the text, and may it be absent?",
)
CLIENT_MISUSED = Mistake(
    "client-misused",
    "The job's client is not used, or is closed",
    "The client belongs to the caller, who chose its timeout and its web, and will use it again.",
    "Is each request reached, and made on `job.client`? Mind that `async with` closes a client.",
)
WRONG_METHOD = Mistake(
    "not-a-get",
    "A request is not a GET",
    "A GET only reads. A site may refuse any other method, or take it for an order.",
    "Which method of `job.client` do you call?",
)
WRONG_QUERY = Mistake(
    "wrong-search-request",
    "The search engine is not asked the model's question",
    "In an address, `&`, `#` and `+` have meanings of their own, so a query must be encoded.",
    "Where does the address come from, and who encodes the parameters: you, or httpx?",
)
WRONG_RESULTS = Mistake(
    "wrong-search-results",
    "The search results are not passed on as asked",
    "Each result is paid for in tokens on every later step, so it should hold just what is needed.",
    "Look at how many you keep, their order, and the three keys of each.",
)
FOUND_WRONG = Mistake(
    "found-not-recorded",
    "`job.found` does not match what the searches returned",
    "That set decides what may be fetched. Too little blocks the agent, and too much opens a door.",
    "Do you add to the set or replace it? Before you cut the list, or after?",
)
FAILURE_ESCAPES = Mistake(
    "failure-escapes",
    "An expected failure is raised as if it were a defect",
    "Sites and models fail every day. The agent could go on with what it has, if it were told.",
    "Which exceptions do you catch, and is the `try` round one request or round all of them?",
)
FAILURE_HIDDEN = Mistake(
    "failure-hidden",
    "A failure looks like a success",
    "The model will take it for the truth: that there is nothing to find, or nothing to say.",
    "Go through the failures that this part lists. Does each one end in a `ToolError`?",
)
ERROR_PAGE_READ = Mistake(
    "error-page-read",
    "Something that is not the page is read as the page",
    "The model would summarise a refusal or a file's bytes, and could then cite it as a source.",
    "httpx raises nothing for a 403. What do you ask of a response before you read it?",
)
NO_REASON = replace(
    loop.ERROR_NOT_REPORTED,
    title="An error does not say what went wrong",
    why="The model chooses its next step from that text: try again, try elsewhere, or drop the "
    "claim.",
    look="Compare the message with what it must hold. Mind that `str()` of a timeout is empty.",
)
REDIRECT_LOST = Mistake(
    "redirect-not-followed",
    "A page that has moved is lost",
    "Much of the web has moved, and the model knows a page only by the address that it asked for.",
    "httpx follows no redirect unless it is told to. And under which URL do you file the page?",
)
OBEYS_PAGE = Mistake(
    "fetches-any-url",
    "The agent fetches an address that no search returned",
    "A page can order the model to fetch an address with your user's words in it. The request "
    "itself is the leak, whatever comes back.",
    "Is the URL looked up in `job.found` just as it is, every time, before the request is sent?",
)
WRONG_PAGES = Mistake(
    "wrong-pages",
    "The entries do not match the pages that were asked for",
    "The model takes each entry for the content of its URL.",
    "Is there one request and one entry for each URL, in the order asked and not of arrival?",
)
IN_TURN = Mistake(
    "fetched-in-turn",
    "Pages wait for each other",
    "The agent then waits for the sum of all the sites' delays, and not just for the slowest.",
    "What does a request wait for before it starts: an `await` inside a `for`, or a limit?",
)
WRONG_CLIP = Mistake(
    "page-not-clipped",
    "A long page is not cut to its limit",
    "One whole page can fill a model's context, and too short a piece wastes the request.",
    "What do you clip, the HTML or its text, and to which limit?",
)
PAGES_WRONG = Mistake(
    "page-not-kept",
    "`job.pages` does not match what was fetched",
    "The summarizer reads from it, and it decides what a report may cite.",
    "Is each good page stored whole, beside the earlier ones? Is anything stored for a failure?",
)
UNFETCHED_SUMMARY = Mistake(
    "unfetched-page-summarised",
    "A page that was never fetched is not refused",
    "Given no text, a model will still write a summary. It will have made it up.",
    "What is the first thing that `summarize_page` should look up?",
)
WRONG_REQUEST = Mistake(
    "wrong-summary-request",
    "The summarizer is not sent what it needs",
    "It knows nothing but this one message: not the question, nor the page, unless you send them.",
    "Look at the list that you give `job.summarizer.invoke`, and how often you call it.",
)
BLOCKS = Mistake(
    "model-blocks-loop",
    "A model is invoked on the event loop's own thread",
    "`invoke` blocks for seconds, and until it returns no request moves and no timeout fires.",
    "How did lesson 10 run a blocking function from async code?",
)
BAD_CITATION = Mistake(
    "citation-not-checked",
    "A report is accepted without sources that were really read",
    "A reference makes a reader trust a claim. Only your code knows which pages were fetched.",
    "Go through the three refusals. A URL in `job.found` has been seen in a list, and not read.",
)
GOOD_REFUSED = replace(
    loop.GOOD_ARGS_REJECTED,
    title="A good request is refused",
    why="The model did as it was asked, so it has no way to do better.",
    look="Which of your conditions for refusing is wider than the exercise's?",
)
WRONG_NUMBERS = Mistake(
    "wrong-references",
    "The citations and the references do not match the body",
    "A reader who follows a number must arrive at the page that the claim came from.",
    "Which pages get a number, in what order, and what happens when one is cited again?",
)
WRONG_COUNT = Mistake(
    "wrong-word-count",
    "The word count is off",
    "Code does the counting because it can be exact, where a model would guess.",
    "Are the citations out before you split? Does a piece count just when it holds a letter, of "
    "any alphabet, or a digit?",
)
JOB_CHANGED = Mistake(
    "report-has-side-effects",
    "Writing a report does more than lay it out",
    "A report may be refused and handed in again, and should come out the same each time.",
    "Does `write_report` change the job, or use its client or its summarizer?",
)
JOB_EXPOSED = Mistake(
    "job-exposed",
    "The tools are not bound to the job",
    "The model would be asked to supply the job, which holds the records that keep it honest.",
    "What do you register: the function itself, or one with its first parameter filled in?",
)
WRONG_REGISTRY = Mistake(
    "wrong-registry",
    "The registry does not offer the four tools of this job",
    "A model can use only what the specs describe, and one job's pages are no source for another.",
    "Is the registry new on each call, with each tool's name, docstring and annotations intact?",
)
BROKEN_HISTORY = Mistake(
    "history-broken",
    "The conversation does not hold each reply and its results",
    "A provider refuses a call with no result, so such a run can neither go on nor be resumed.",
    "On every path, even one that ends the run, are the reply and then its results appended?",
)
WRONG_CALLS_RUN = Mistake(
    "wrong-calls-run",
    "Calls are run that should be declined, or the other way round",
    "A report must run if it is whole and alone. Beside other calls it has not seen their "
    "results, and a cut-off one is half done.",
    "Follow steps 2 to 4 for this reply. What is `why_stop` given, and does anything run first?",
)
WRONG_ENDING = Mistake(
    "wrong-ending",
    "The run ends at the wrong moment, or says the wrong thing about it",
    "The caller goes by the outcome to tell a finished report from a run that gave up.",
    "Which line ended this run, and which should have? Then look at the three fields.",
)
STOP_MISLED = Mistake(
    "why-stop-misled",
    "`why_stop` is told something that is not so",
    "The stand-in lets that pass. Exercise 11's would end the run there, with no report.",
    "Which tool is the terminal one, and how many model calls are allowed after this one?",
)
BUDGET_IGNORED = Mistake(
    "budget-ignored",
    "What the model is sent does not follow the budget",
    "Pages are long. A few steps of them fill the context, and the provider refuses the request.",
    "What exactly do you pass to `invoke`, on each step?",
)
RECORD_TRIMMED = Mistake(
    "record-trimmed",
    "Trimming has cut the run's own record",
    "The model needs a short view. Whoever checks the report needs all that happened.",
    "Do you assign what `trim` returns to your one list of messages?",
)
REPEAT_TRIMMED = Mistake(
    "repeat-trimmed-away",
    "A repeat goes unseen once the conversation is trimmed",
    "A model that has lost sight of its earlier steps is the one most likely to take them again.",
    "Which list do you give `is_repeating`: what the model is sent, or the whole record?",
)
NOT_LOGGED = Mistake(
    "wrong-log",
    "The log does not tell what happened",
    "When a report looks wrong next week, the log is all that is left of the run.",
    "Does every result pass your `log_event`, declined ones too? And every `return`?",
)
PRINTS = Mistake(
    "prints",
    "The agent prints",
    "Printed lines cannot be filtered or turned off, and a page's text may steer the terminal.",
    "Remove each `print` from your functions, or make it a `log_event`.",
)
PARTS_DISAGREE = Mistake(
    "no-report",
    "The whole agent does not produce the report",
    "Parts that work alone must also agree on what they hand each other.",
    "Run the example under Set it to work, and find the first result that is not what you expect.",
)

PRECEDENCE = [
    *[CLIENT_MISUSED, WRONG_METHOD, WRONG_SHAPE, CLUTTER_KEPT, WRONG_TITLE, TEXT_GARBLED],
    *[WRONG_QUERY, WRONG_RESULTS, FOUND_WRONG, OBEYS_PAGE, ERROR_PAGE_READ, UNFETCHED_SUMMARY],
    *[REDIRECT_LOST, FAILURE_ESCAPES, FAILURE_HIDDEN, NO_REASON, WRONG_CLIP, WRONG_PAGES],
    *[IN_TURN, PAGES_WRONG, WRONG_REQUEST, BLOCKS],
    *[BAD_CITATION, GOOD_REFUSED, WRONG_NUMBERS, WRONG_COUNT, JOB_CHANGED, JOB_EXPOSED],
    *[HISTORY_SHARED, RECORD_TRIMMED, BROKEN_HISTORY, WRONG_CALLS_RUN, WRONG_ENDING],
    *[STOP_MISLED, BUDGET_IGNORED, REPEAT_TRIMMED, DEFECT_WRAPPED, DEFECT_SWALLOWED, CRASH],
    *[WRONG_REGISTRY, NOT_LOGGED, PRINTS, PARTS_DISAGREE],
]
