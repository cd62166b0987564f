"""Part 4: `summarize_page`."""
