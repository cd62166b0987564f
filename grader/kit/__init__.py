"""What notebooks import. The kit imports nothing from the rest of the package."""
