"""The arithmetic, in NumPy alone: tiles of `(rows, columns, channels)` go in and tiles come out."""
