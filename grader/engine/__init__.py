"""Runs the checks against a student's worker, and makes a report of the outcome."""
