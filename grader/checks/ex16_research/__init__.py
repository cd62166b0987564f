"""Exercise 16: the research agent, with a folder for each of its seven parts."""
