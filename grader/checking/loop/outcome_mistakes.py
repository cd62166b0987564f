"""The mistakes that can be made in ending, pausing or delegating a run."""

from dataclasses import replace

from grader.checking.loop import mistakes as loop
from grader.engine.exercise import Mistake

REPEAT_MISSED = Mistake(
    "repeat-missed",
    "A model that is going round in circles is not noticed",
    "It would use up every step that is left, each dearer than the last, and get nowhere.",
    "Which replies do you compare? Does anything in your comparison differ every time?",
)
REPEAT_IGNORED = Mistake(
    "repeat-ignored",
    "The run does not stop at a repeat",
    REPEAT_MISSED.why,
    "Follow the verdict of `is_repeating`, through `why_stop`, to the loop. Where is it lost?",
)
REPEAT_HIDDEN = Mistake(
    "repeat-hidden-by-detail",
    "A detail that means nothing hides a repeat",
    "A real model makes up a new id for each call, and rewords its remarks, however stuck it is.",
    "Of all that is in a reply and in a result, which parts decide what a tool does and says?",
)
FALSE_REPEAT = Mistake(
    "false-repeat",
    "A model that is still working is taken to be stuck",
    "Looking up several parcels, or trying once more, is how work gets done. That run is lost.",
    "Is it three replies, in a row, alike in every call's name and arguments?",
)
PROGRESS_IGNORED = Mistake(
    "progress-taken-for-repeat",
    "The same question with a new answer is taken for a repeat",
    "A model that is waiting for something has to ask again. While the results change, it learns.",
    "You compare what was asked. Do you also compare each result's content, call by call?",
)
CALLS_UNANSWERED = Mistake(
    "calls-left-unanswered",
    "A call that is not run gets no result",
    "The conversation looks fine until someone goes on with it. Then the provider refuses it.",
    "Follow each way of not running a call. Does every call of the reply still get a message?",
)
DECLINE_UNCLEAR = Mistake(
    "decline-not-explained",
    "The result of a call that was not run does not say so",
    "A model that reads the conversation later would believe that the letter had been sent.",
    'Look at the result\'s "is_error", and at whether its content gives the reason.',
)
CUT_OFF_CALL_RUN = Mistake(
    "cut-off-call-run",
    "A call from a reply that was cut off is run",
    "Its arguments may be unfinished and still look fine: 4 crowns, where 40 were meant.",
    "When do you look at `cut_off`, and does it hold back every call of the reply?",
)
CUT_OFF_IGNORED = Mistake(
    "cut-off-ignored",
    "A reply that was cut off does not end the run as cut off",
    "Half a sentence can mean the opposite of the whole. The caller has to know that it is half.",
    "What do you ask about a reply first? One with no calls can be cut off too.",
)
RUN_AFTER_STOP = Mistake(
    "calls-run-after-stop",
    "Calls are run although the run is ending",
    "No model will read these results, so a refund would be paid that nobody reports.",
    "Do you decide to stop before the calls run, and with the right number of steps left?",
)
TERMINAL_IGNORED = Mistake(
    "terminal-ignored",
    "The run does not end when the work is handed in",
    "The result is there already. Another step costs money, and may bury or repeat it.",
    "What happens after a lone terminal call has worked, even with an empty result?",
)
TERMINAL_NOT_ALONE = Mistake(
    "terminal-beside-calls",
    "A terminal call counts although other calls stand beside it",
    "It was written before their results were known, so it reports a hope as a fact.",
    "Do you ask whether the terminal call is in the reply, or whether it is all of the reply?",
)
BESIDE_TERMINAL_DROPPED = Mistake(
    "calls-beside-terminal-dropped",
    "The calls beside a terminal call are not run",
    "They are the work itself. It is only the report on them that has come too early.",
    "In a reply with both kinds of call, which ones do you decline?",
)
TERMINAL_MISTAKEN = Mistake(
    "terminal-mistaken",
    "An ordinary tool is taken for the terminal one",
    "Drafting a report is not handing it in. The run would end, or the call be declined, too soon.",
    "`terminal` is one name. What does `in` do with two strings?",
)
FAILED_TERMINAL_ENDS = Mistake(
    "failed-terminal-ends-run",
    "A terminal call that failed ends the run as finished",
    "The caller would get an error message as the work, and the model no chance to mend it.",
    "Between running the terminal call and returning, do you look at its result's flag?",
)
WRONG_REASON = Mistake(
    "wrong-reason",
    "The reason for stopping is not the agreed one",
    "The caller acts on it: more steps help after a limit, and are wasted on a stuck model.",
    "Set your tests beside the exercise's table: their order, their conditions and their spelling.",
)
WRONG_STEP_COUNT = Mistake(
    "wrong-step-count",
    "The outcome's steps are not the number of replies",
    "Budgets and bills are worked out from this number.",
    "Does your count start at 0 or at 1, and does it include the reply that ends the run?",
)
WRONG_ANSWER = Mistake(
    "wrong-answer",
    "The outcome's answer is not the agreed one",
    "The caller shows the answer to a user, and takes None to mean that there is none.",
    "For each way of ending, what do you put in `answer`?",
)
PAUSE_ESCAPES = Mistake(
    "pause-escapes",
    "A Pause leaves your loop as an exception",
    "The conversation is lost with it, and so is the record of what has been done already.",
    "Is every place that runs a tool ready for a Pause, also straight after a resume?",
)
PAUSE_IGNORED = Mistake(
    "pause-ignored",
    "The run does not stop at a pause",
    "Whatever comes after a question may depend on the answer. It would be done without one.",
    "Once a tool has raised Pause, what else can your code run or append before it returns?",
)
QUESTION_LOST = Mistake(
    "question-lost",
    "The outcome's question is not the one that is waiting",
    "The caller shows it to a person, who cannot answer what they were not asked.",
    "`question` is a keyword of `Outcome`. What do you pass, and when?",
)
RESULTS_LOST_AT_PAUSE = Mistake(
    "results-lost-at-pause",
    "A pause loses the results of the calls before it",
    "Those calls have happened. With no record of that, a resume has to run them again.",
    "Does a result go into the conversation at once, or only when the whole reply is done?",
)
NOT_JSON = Mistake(
    "state-not-json",
    "The run's state is not JSON",
    "It has to wait in a file or a database, and be read by code that is not running yet.",
    "Is every message a plain dict, and what turns the state into a string?",
)
STATE_IN_MEMORY = Mistake(
    "state-kept-in-memory",
    "Part of the run's state is not in the saved text",
    "An answer can take days. By then the process, and every variable in it, may be gone.",
    "What does `resume_run` read that is not one of its arguments?",
)
STATE_ALTERED = Mistake(
    "saved-messages-altered",
    "A message does not come back from the save as it went in",
    "Any key may matter. A provider that signs its model's reasoning wants that back untouched.",
    "Do you save and load whole messages, or only the keys that you know?",
)
PAUSED_RUN_REFUSED = Mistake(
    "paused-run-refused",
    "A run that is paused is not saved",
    "Its conversation is lost, and with it the record of what has been done already.",
    "Which field of an outcome says that it is paused? A question may be empty.",
)
ENDED_RUN_SAVED = Mistake(
    "ended-run-saved",
    "A run that is not paused is not refused",
    "The fault would only show at the resume, much later and far from its cause.",
    "What does `save_run` do with the outcome's reason?",
)
FINISHED_CALL_RERUN = Mistake(
    "finished-call-run-again",
    "A call that was done before the pause runs again on resume",
    "The refund was paid yesterday. Now it is paid again, and once more for every further pause.",
    "The saved conversation shows which calls have a result. Where do you start in the reply?",
)
PAUSED_CALL_RERUN = Mistake(
    "paused-call-run-again",
    "The call that paused runs again on resume",
    "It asks the same question again, so the run never gets past it.",
    "That call's result is in your hands already. Is it in the list before you run anything?",
)
ANSWER_MISPLACED = Mistake(
    "answer-not-a-result",
    "The person's answer does not become the paused call's result",
    "The model asked with a call, and a provider wants a result with that call's id.",
    "Which call is the first without a result, and what message do you build for it?",
)
PENDING_CALLS_LOST = Mistake(
    "pending-calls-lost",
    "The calls after the one that paused are never run",
    "The model asked for them, and a provider refuses a conversation in which they have no result.",
    "After the answer is in, is the reply finished? What do you do before calling the model?",
)
OLD_ID_MATCHED = Mistake(
    "old-call-id-matched",
    "A call is confused with an earlier one that had the same id",
    "An id is unique only within its reply, so an old result can seem to answer it.",
    "Where do you look for a call's result: in the whole conversation, or after its own reply?",
)
STEPS_RESET = Mistake(
    "steps-reset-on-resume",
    "The steps before the pause are not counted rightly",
    "If a pause refills the budget, a model that keeps asking has no limit at all.",
    "Where does your count start on a resume, and what if it is past the limit already?",
)
NO_BUDGET = Mistake(
    "sub-agent-unbounded",
    "The second agent can take more steps than it is allowed",
    "To the first agent, a whole delegated run is part of one step. Its limit sees none of this.",
    "Two numbers bound each run. Do you use both, and does what is left go down after every run?",
)
BUDGET_MISCOUNTED = Mistake(
    "budget-miscounted",
    "The second agent gets fewer steps than it has left",
    "Work is refused, or cut short, although there is budget for it.",
    "What do you take off the budget, and where is it kept? Could another tool reach it?",
)
FAILURE_AS_ANSWER = Mistake(
    "sub-agent-failure-hidden",
    "The first agent is not told that the second one got nowhere, or why",
    "It would take whatever comes back for the answer, and pass that on to the user.",
    "For each reason other than an answer, and for an empty budget, what does your tool raise?",
)
WRONG_DELEGATION = Mistake(
    "wrong-delegation",
    "The tool does not pass one task in and its answer out",
    "The task is all that the second agent knows, and the answer is all that the first one needs.",
    "Follow `task` into `agent`, and the answer back out, for both reasons that have one.",
)

# The same causes as in the earlier loops, worded for these exercises.
CALLS_MALFORMED = replace(
    loop.MALFORMED_MESSAGE, look="Set what you return beside the exercise's text, key by key."
)
LAST_ANSWER_LOST = replace(
    loop.LAST_ANSWER_LOST,
    look="On the last step, do you look at the count before you look at what the reply holds?",
)

# A fault in the plain loop explains one in how the run ends, so those come first.
_ENDINGS = (
    CUT_OFF_CALL_RUN,
    CUT_OFF_IGNORED,
    FALSE_REPEAT,
    PROGRESS_IGNORED,
    REPEAT_HIDDEN,
    REPEAT_MISSED,
    REPEAT_IGNORED,
    TERMINAL_NOT_ALONE,
    BESIDE_TERMINAL_DROPPED,
    FAILED_TERMINAL_ENDS,
    TERMINAL_IGNORED,
    TERMINAL_MISTAKEN,
    CALLS_UNANSWERED,
    DECLINE_UNCLEAR,
    RUN_AFTER_STOP,
    PAUSE_ESCAPES,
    PAUSE_IGNORED,
    RESULTS_LOST_AT_PAUSE,
    QUESTION_LOST,
    NOT_JSON,
    PAUSED_RUN_REFUSED,
    STATE_IN_MEMORY,
    STATE_ALTERED,
    FINISHED_CALL_RERUN,
    PAUSED_CALL_RERUN,
    ANSWER_MISPLACED,
    PENDING_CALLS_LOST,
    OLD_ID_MATCHED,
    WRONG_REASON,
    WRONG_STEP_COUNT,
    STEPS_RESET,
    WRONG_ANSWER,
    ENDED_RUN_SAVED,
    WRONG_DELEGATION,
    BUDGET_MISCOUNTED,
    NO_BUDGET,
    FAILURE_AS_ANSWER,
)
PRECEDENCE = (*loop.PRECEDENCE, *_ENDINGS)
