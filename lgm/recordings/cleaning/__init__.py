"""Faulty channels, damage, artefacts, filters and quality."""
