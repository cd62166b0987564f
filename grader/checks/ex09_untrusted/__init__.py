"""Exercise 9: untrusted input."""
