"""Exercise 4: failure modes."""
