"""Part 1: the spec of a typed function."""
