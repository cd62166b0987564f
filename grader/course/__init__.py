"""A course on disk: finding it, copying it for students, and building and proving it."""
