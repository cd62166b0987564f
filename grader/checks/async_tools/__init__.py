"""What the checks of exercise 10 share: its mistakes, and the judging of a watched run."""
