"""What the checks of exercise 6 are made of."""
