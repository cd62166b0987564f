"""The mistakes that can be made with a key and a ledger, and their order of precedence."""

from grader.checking import wrapped_tools as wrapped
from grader.checks import Mistake

KEY_NOT_TEXT = Mistake(
    "key-not-text",
    "The key is not a string",
    "A ledger may be a file or a database table, and a string is what all of them can look up.",
    "Look at what `request_key` returns.",
)
CALL_MUTATED = Mistake(
    "call-mutated",
    "Making a key changes the call",
    "The call is part of the conversation, and the loop still needs all of it for the result.",
    "Look for a `pop`, a `del` or an assignment on the dict that you were given.",
)
KEY_UNSTABLE = Mistake(
    "key-unstable",
    "One request does not always get the same key",
    "A retry is recognised only by its key, and it may come tomorrow, in another process.",
    "Does anything but the request go into the key: the time, a counter, chance, or `hash()`?",
)
KEY_FROM_CALL_ID = Mistake(
    "key-from-call-id",
    "The key depends on the call's id",
    "An id only pairs a call with its result. A restarted run asks for the same letter under a "
    "new id, and may use the old id for something else.",
    "Which parts of a call say what is to be done?",
)
KEY_ORDER = Mistake(
    "key-depends-on-order",
    "The order of the arguments changes the key",
    "A model writes arguments in any order, so the same request would be carried out again.",
    "Equal dicts can print differently. That goes for a dict inside an argument too.",
)
REQUESTS_MERGED = Mistake(
    "requests-merged",
    "Two different requests are taken for the same one",
    "The second is never carried out, and the model is told that it was. Nobody sees an error.",
    "Find what differs between the two. Does it reach your key, and does the key keep it?",
)
KEY_TOO_SHORT = Mistake(
    "key-too-short",
    "The key is too short to tell all requests apart",
    "Sooner or later two requests share one by chance, and the second is never carried out.",
    "Do you cut the key short, or boil it down to a checksum? It may be as long as you like.",
)
KEY_MADE_LATE = Mistake(
    "key-from-changed-args",
    "The ledger loses track of a request if the tool changes a list that it is given",
    "The retry comes with the list as it first was, and its entry does not say how the call ended.",
    "The tool emptied its list. Is the key made once, before the tool runs, or again afterwards?",
)
REQUEST_BLOCKED = Mistake(
    "request-blocked",
    "A new request is refused because of another one",
    "One letter in doubt is no reason to hold up the rest of the job.",
    "Which entries decide whether this call is refused? Only its own should.",
)
RECORD_EXPIRES = Mistake(
    "record-expires",
    "The ledger forgets a request after some time, or after many calls",
    "A retry may come at any time, and a letter that was sent stays sent.",
    "Do you count tries, look at the clock, or limit the ledger's size?",
)
RESULT_JUDGED = Mistake(
    "result-judged",
    "Whether a request counts as finished depends on its result",
    "A tool that returns has done its work, whatever the text says and however long it is.",
    "Look for a test on the result, or on a whole entry that has the result inside it.",
)
ACTS_AGAIN = Mistake(
    "acts-again",
    "A finished request is carried out again",
    "Each retry sends another letter, or pays another refund.",
    "Before the tool runs, do you look for the very key under which you store its result?",
)
LEDGER_NOT_USED = Mistake(
    "ledger-not-used",
    "The wrapper's memory is somewhere else than in the ledger",
    "A restart makes new wrappers, perhaps in a new process. Only the ledger is still there.",
    "Do you read and write the very object that was passed in, on each call? An empty one is "
    "falsy.",
)
LEDGER_SHARED = Mistake(
    "ledger-shared",
    "One job's requests count as done in another",
    "Next week's job may need the very same letter. A new ledger is how its owner says so.",
    "Is anything kept in a global, a default argument or a cache?",
)
LEDGER_NOT_TEXT = Mistake(
    "ledger-not-text",
    "The ledger is given something other than strings",
    "To outlive the process it has to be stored, and the store takes only strings.",
    "Look at each assignment to the ledger. How could you write that value as text?",
)
RESULT_NOT_REPLAYED = Mistake(
    "result-not-replayed",
    "A repeated request does not get the first result",
    "The restarted model never saw that result, and needs it to go on: it may hold a receipt.",
    "Compare what you store after the tool has run, and under which key, with what you return "
    "the next time.",
)
EMPTY_RESULT_FORGOTTEN = Mistake(
    "empty-result-forgotten",
    "A request with an empty result does not count as finished",
    "Plenty of tools say nothing when all is well. The letter has gone all the same.",
    "Do you ask whether there is an entry, or whether what it holds is truthy?",
)
FAILURE_RECORDED = Mistake(
    "failure-recorded-as-done",
    "A request that failed can never be tried again",
    "A ToolError means that nothing was done. If the ledger says otherwise, the letter never goes.",
    "What does the ledger hold for this request after the tool has raised a `ToolError`?",
)
LEDGER_DAMAGED = Mistake(
    "ledger-damaged",
    "One request wipes out the record of another",
    "A ledger holds the whole job. Whatever it forgets will be done again.",
    "Look at each place that writes to the ledger or removes from it. Which entries does it touch?",
)
DOUBT_RETRIED = Mistake(
    "unknown-outcome-retried",
    "A request that may have been carried out is run again",
    "A tool can crash after the money has gone. Only a `ToolError` promises that nothing was done.",
    "What does the ledger hold when the tool has not come back with a result? Does anything remove "
    "that entry, and what does the next call make of it?",
)
RECORDED_TOO_LATE = Mistake(
    "recorded-too-late",
    "The ledger learns of a request only after the tool has run",
    "When the power fails, no `except` or `finally` runs. The next attempt would act again.",
    "What does the ledger hold at the moment that the tool starts?",
)
DOUBT_NOT_REPORTED = Mistake(
    "unknown-outcome-not-reported",
    "The model is not told that a request's outcome is unknown",
    "It would tell the user that the job is done, when somebody needs to go and look.",
    "How does your wrapper tell a started entry from a finished one, and what does it raise?",
)
RESULT_TAKEN_FOR_MARK = Mistake(
    "result-taken-for-mark",
    "A result is mistaken for one of your own marks",
    "A tool can return any string. This request is finished, whatever its result says.",
    "Could a finished entry ever look like one of another kind? Keep status and result apart.",
)

PRECEDENCE = [
    *[KEY_NOT_TEXT, CALL_MUTATED, KEY_UNSTABLE, KEY_FROM_CALL_ID, KEY_MADE_LATE, KEY_ORDER],
    *wrapped.WRAPPER_MISTAKES,
    *[KEY_TOO_SHORT, REQUESTS_MERGED, ACTS_AGAIN, LEDGER_NOT_USED, LEDGER_SHARED],
    *[LEDGER_NOT_TEXT, wrapped.TOOL_NOT_RUN, RESULT_NOT_REPLAYED],
    *[EMPTY_RESULT_FORGOTTEN, FAILURE_RECORDED, LEDGER_DAMAGED],
    *[DOUBT_RETRIED, RECORDED_TOO_LATE, DOUBT_NOT_REPORTED, RESULT_TAKEN_FOR_MARK, RESULT_JUDGED],
    *[REQUEST_BLOCKED, RECORD_EXPIRES, wrapped.WRAPPED_TOOL_SPECIAL, wrapped.SIGNATURE_LOST],
]
