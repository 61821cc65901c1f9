"""A codec for each picture format."""
