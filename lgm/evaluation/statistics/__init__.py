"""Tests, effects and intervals."""
