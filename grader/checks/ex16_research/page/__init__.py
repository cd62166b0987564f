"""Part 1: `read_page`."""
