from tests.answers import edit, solution

BASE = solution("exercise-3")
RIGHT = {"the course's own": BASE}
WRONG = [("limit-off-by-one", edit(BASE, "range(max_steps)", "range(max_steps + 1)"))]
