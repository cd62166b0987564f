"""Part 2: `check_code`."""
