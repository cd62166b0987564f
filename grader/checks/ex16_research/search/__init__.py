"""Part 2: `search_web`."""
