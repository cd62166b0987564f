"""Exercise 6: side effects, once."""
