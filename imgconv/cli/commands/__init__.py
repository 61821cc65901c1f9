"""One typed function for each command. None loads NumPy before it runs, so that `--help` is quick."""
