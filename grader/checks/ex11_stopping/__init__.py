"""Exercise 11: knowing when to stop."""
