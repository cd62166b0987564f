"""Exercise 10: async tools."""
