"""Many files in one process."""
