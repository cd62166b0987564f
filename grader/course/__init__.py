"""A course on disk: its exercises and settings, and a student's workspace."""
