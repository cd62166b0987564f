"""Exercise 8: hooks and approval."""
