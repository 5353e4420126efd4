"""Heads, and one network drawn on them. It imports no other room, so that a `Network` can plot itself."""
