"""Exercise 15: the student writes tests, which are run on right and broken loops."""
