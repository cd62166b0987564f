"""Runs an exercise's checks on a submission, and makes a report of what they found."""
