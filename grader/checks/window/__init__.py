"""What the checks of exercise 12 share: its mistakes, conversations and judges."""
