"""Part 6: `make_registry`."""
