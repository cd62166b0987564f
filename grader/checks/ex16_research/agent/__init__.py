"""Part 7: `research`."""
