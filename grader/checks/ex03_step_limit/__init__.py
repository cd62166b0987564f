"""Exercise 3: the step limit."""
