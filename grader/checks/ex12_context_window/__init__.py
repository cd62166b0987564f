"""Exercise 12: the context window."""
