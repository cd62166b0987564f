"""Part 1: `calculate`."""
