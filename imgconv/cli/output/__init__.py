"""Where results go, under which names and in which formats."""
