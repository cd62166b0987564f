"""What exercises 1 to 5 share: judging a run of the loop, and naming what went wrong."""
