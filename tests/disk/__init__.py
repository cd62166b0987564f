"""Full disks, read-only folders, killed commands and damaged state."""
