"""Exercise 13: pause, resume, delegate."""
