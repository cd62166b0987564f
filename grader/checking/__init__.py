"""What the exercises' checks share: seeded values, the sweep, and the judge of a loop."""
