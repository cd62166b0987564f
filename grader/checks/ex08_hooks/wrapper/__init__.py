"""Part 1: `with_hooks`."""
