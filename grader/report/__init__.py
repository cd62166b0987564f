"""A report is plain data, and each output format is a function of it."""
