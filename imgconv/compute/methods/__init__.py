"""The ways to compute a correlation or to reduce windows. Each works on padded tiles."""
