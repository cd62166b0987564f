"""Exercise 7: tool contracts."""
