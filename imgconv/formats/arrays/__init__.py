"""Arrays and trained weights in binary files."""
