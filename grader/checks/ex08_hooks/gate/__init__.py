"""Part 2: `ApprovalGate`."""
