"""What the checks of exercise 7 share: its mistakes, and the judging of its three parts."""
