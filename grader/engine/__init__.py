"""Runs a student's code in a worker, within the limits, and tells what it did."""
