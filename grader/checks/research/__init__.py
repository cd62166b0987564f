"""Exercise 16: the scenarios, checks and mistakes of the research agent."""
