"""Exercise 2: the full loop."""
