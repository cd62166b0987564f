"""What the checks of exercise 9 are made of."""
