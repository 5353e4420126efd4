"""Heads and brains, and one network drawn on them. It lies below `Network`, so that one can plot itself."""
