"""The capstone's world: a small web with no socket, and what a research agent needs on it."""
