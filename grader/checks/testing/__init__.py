"""Exercise 15: right and broken loops, and the trial of a student's tests on them."""
