"""What the checks of exercise 8 share: its mistakes, and a judge for each of its parts."""
