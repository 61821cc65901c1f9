"""A result on its way out: which format, how it fits there, and how the file is written safely."""
