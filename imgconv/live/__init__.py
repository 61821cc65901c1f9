"""The server behind `imgconv live`. It keeps pictures in memory, and computes what its page asks to see."""
