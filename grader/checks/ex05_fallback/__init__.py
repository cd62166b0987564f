"""Exercise 5: retries, and fallback models."""
