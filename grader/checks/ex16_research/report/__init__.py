"""Part 5: `write_report`."""
