"""Images as other libraries hold them in memory, into ours and back. Only the Python API uses these."""
