"""A file or an object becomes signals."""
