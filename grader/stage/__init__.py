"""Props for scenarios. This code runs in the worker, beside the student's, and judges nothing."""
