"""Exercise 14: wire formats."""
