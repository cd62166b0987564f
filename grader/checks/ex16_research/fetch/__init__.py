"""Part 3: `fetch_pages`."""
