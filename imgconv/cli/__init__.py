"""The command line. Modules that define commands load no NumPy until a command runs."""
