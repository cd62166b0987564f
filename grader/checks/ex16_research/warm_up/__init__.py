"""What the fork server runs once, and the grader's own process never imports."""
