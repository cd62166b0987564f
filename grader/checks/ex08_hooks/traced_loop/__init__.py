"""Part 3: `run_traced`."""
