"""What exercises 11 and 13 share: loops that end in an `Outcome`."""
