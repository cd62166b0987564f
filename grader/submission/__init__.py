"""From a file on disk to the cells that a student wrote. Nothing here runs them."""
