"""Part 2: the registry, and the entries that enforce a contract."""
