"""Part 3: `guard`."""
