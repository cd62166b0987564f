"""Part 3: the factory for a refund tool."""
